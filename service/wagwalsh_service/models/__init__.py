"""Trained models and their aliases."""
