"""The default ensemble: several kinds of network, weighed and calibrated on out-of-fold rows."""
