"""Networks trained by Levenberg-Marquardt, and the Walsh coefficients that weigh their votes."""
