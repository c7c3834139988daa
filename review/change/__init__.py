"""The review of a change: what was edited, whom that reaches, and which findings it introduced."""
