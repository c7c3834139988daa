"""What the checks know of libraries, as data keyed by package."""
