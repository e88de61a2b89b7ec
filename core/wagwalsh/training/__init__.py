"""From a table to a model and its report."""
