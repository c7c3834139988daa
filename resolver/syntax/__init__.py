"""The only code that touches syntax trees. It runs in worker processes."""
