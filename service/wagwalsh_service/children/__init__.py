"""Calls into a child process."""
