"""From a grid of text to typed columns."""
