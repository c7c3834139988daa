"""The hook that a coding agent runs after each of its edits."""
