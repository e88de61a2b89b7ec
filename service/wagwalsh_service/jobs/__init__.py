"""Submitting and following training and scoring jobs."""
