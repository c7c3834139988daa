"""Entry points, their paths, and all that runs before a handler, guard or not."""
