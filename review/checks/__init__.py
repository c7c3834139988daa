"""The built-in checks: deterministic findings that need no model."""
