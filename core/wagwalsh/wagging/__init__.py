"""Wagging: many perceptrons, averaged into one (Andersen and Martinez)."""
