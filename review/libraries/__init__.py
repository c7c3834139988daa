"""What is known of packages and frameworks: data files in one format, and their loader."""
