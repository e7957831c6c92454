"""Annotates many notes, on all cores or on a cluster, without ever losing finished work."""
