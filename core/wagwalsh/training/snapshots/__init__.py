"""Dates that are counted from the day on which their table was taken."""
