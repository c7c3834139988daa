"""The two fronts, LSP and command line, with their settings and scheduling."""
