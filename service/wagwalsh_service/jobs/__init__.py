"""Submitting and following jobs."""
