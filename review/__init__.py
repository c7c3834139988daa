"""What a review sees, what it finds, and how far each finding can be trusted."""
