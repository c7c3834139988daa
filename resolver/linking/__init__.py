"""What an expression may stand for, across files: the basis of both the scope and the checks."""
