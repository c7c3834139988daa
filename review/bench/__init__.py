"""The bench: measures what a model, or the checks, catch of known defects."""
