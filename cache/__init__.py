"""The content-addressed store and the spending ledger. Knows nothing of what values mean."""
