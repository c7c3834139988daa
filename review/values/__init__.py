"""The one evaluator: what an expression may be, given its callers and the order of statements."""
