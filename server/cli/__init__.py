"""The command line: one module for each command, and the forms in which they print."""
