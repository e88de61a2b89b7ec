"""What both algorithms share: the estimator base, scoring, the spectrum, calibration, metrics."""
