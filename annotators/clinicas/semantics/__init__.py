"""PropBank roles, and relations between mentions."""
