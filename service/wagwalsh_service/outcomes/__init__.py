"""Joins labels that arrive late to the rows and answers that an alias recorded."""
