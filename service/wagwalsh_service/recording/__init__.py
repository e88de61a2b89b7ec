"""Keeps the rows that an alias is sent, and its answers, until their labels arrive."""
