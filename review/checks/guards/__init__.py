"""Finds guards that are missing, or that let a request through when they should not."""
