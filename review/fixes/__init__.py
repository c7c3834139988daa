"""Mends what is mechanical, and offers a mend only once it has passed a second review."""
