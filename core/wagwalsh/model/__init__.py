"""A fitted model, its answers and its file. Needs NumPy alone."""
