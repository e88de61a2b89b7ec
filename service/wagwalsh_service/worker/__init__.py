"""Running jobs: the executor, recovery and supervision."""
