"""Predictions on rows sent in the request."""
