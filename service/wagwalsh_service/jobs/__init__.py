"""Training and scoring in the background."""
