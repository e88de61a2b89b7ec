"""What a job measures on held-out rows, and what it warns of."""
