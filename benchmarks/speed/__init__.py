"""Serving speed, latency and memory. Run `python -m benchmarks.speed --help`."""
