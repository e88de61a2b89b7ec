"""A table's rows in, scored rows out."""
