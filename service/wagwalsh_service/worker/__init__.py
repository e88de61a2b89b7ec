"""Running jobs: the executor, its child, and recovery."""
