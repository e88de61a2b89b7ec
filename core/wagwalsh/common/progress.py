"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total), always from the thread that started the work."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller that is not watching."""
