"""Names that point at a model and can be moved to another."""
