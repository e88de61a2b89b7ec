"""Probes, JSON logs and Prometheus metrics."""
