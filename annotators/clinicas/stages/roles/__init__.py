"""PropBank predicates and their arguments."""
