"""From a file to a typed table, and from a table to a scored file."""
