"""What is a finding, and how reliable it is."""
