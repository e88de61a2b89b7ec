"""Reproduces the tables and figures of the two papers. See docs/guides/papers.md."""
