"""Ensembles of networks whose votes are weighed by their Walsh coefficients (Windeatt and Zor)."""
