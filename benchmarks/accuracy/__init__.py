"""Accuracy, log loss and fit time at the defaults, beside the usual peers."""
