"""Keeps the rows of the map with all that they read, so that only what changed is run again."""
