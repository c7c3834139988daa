"""Chooses the code that a review of one file gets to see."""
