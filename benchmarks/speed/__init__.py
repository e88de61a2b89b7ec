"""Speed and memory, through each interface. Run `python -m benchmarks.speed --help`."""
