"""One progress count for a job of many fits, some of which run side by side."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock

from wagwalsh.common.progress import Progress

STEPS_PER_FIT = 100

Watch = Callable[[], Progress]
"""Gives the callback for a stage's next piece of work."""


class Tracker:
    """Counts hundredths of a fold's fit. The count never falls, and the total never changes.

    The stage says which fold is running and how many of its members are trained.
    """

    def __init__(self, progress: Progress, n_fits: float) -> None:
        self._progress = progress
        self._total = round(n_fits * STEPS_PER_FIT)
        self._done: dict[str, int] = {}
        self._lock = Lock()
        self._error: BaseException | None = None

    @contextmanager
    def stage(self, name: str, *pieces: float) -> Iterator[Watch]:
        """Work in pieces, each about as long as so many fits, so that the count follows the time.

        What it does not need counts as done when it ends.
        """
        sizes = [round(piece * STEPS_PER_FIT) for piece in pieces]
        steps, to_come = sum(sizes), iter(sizes)

        def watch() -> Progress:
            start, piece = self._done[name], next(to_come)

            def report(counted: str, done: int, total: int) -> None:
                unit = "steps" if counted == name else counted
                reached = min(steps, start + piece * done // max(1, total))
                self._report(name, f"{name}: {done} of {total} {unit}", reached)

            return report

        try:
            self._report(name, name, 0)
            yield watch
            self._report(name, name, steps)
        except BaseException as error:
            self.cancel(error)
            raise

    def cancel(self, error: BaseException) -> None:
        """Make the fits on other threads raise the first error at their next report."""
        self._error = self._error or error

    def _report(self, name: str, stage: str, done: int) -> None:
        with self._lock:
            if self._error:
                raise self._error
            self._done[name] = max(self._done.get(name, 0), done)
            self._progress(stage, sum(self._done.values()), self._total)
