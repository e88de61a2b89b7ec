"""Comparing models on a dataset."""
