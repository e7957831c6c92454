"""The clinical model, which the entities, assertion, attributes and relations stages share."""
