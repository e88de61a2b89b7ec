"""From a file to a typed table, and from rows to the numbers that a model takes."""
