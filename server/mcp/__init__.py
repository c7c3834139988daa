"""The Model Context Protocol front, for coding agents."""
