"""The map: each route's guards, its queries, and which tables have an owner."""
