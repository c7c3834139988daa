"""Follows untrusted data from an entry point, through every call, to where it is used."""
