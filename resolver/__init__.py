"""Files to facts, specifiers to files and names to definitions. Knows nothing of security."""
