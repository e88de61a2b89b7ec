"""Child processes: calls into one, and keeping one running."""
