"""A model's columns, and the decoder from cells to values. Needs NumPy alone."""
