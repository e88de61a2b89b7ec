"""Drift in live traffic: counted in each API process, and added up in the database."""
