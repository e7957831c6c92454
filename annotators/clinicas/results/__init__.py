"""Writes results so that no file of the user's is lost, and no other user can read them."""
