"""How many cores there are to use."""

from functools import cache


@cache
def available_cpus() -> int:
    """The cores that this process may use, by its affinity and its container's limit."""
    from joblib import cpu_count

    return int(cpu_count())
