"""One progress count for a job of many fits."""

from collections.abc import Iterator
from contextlib import contextmanager

from wagwalsh.common.progress import Progress

STEPS_PER_FIT = 100


class Tracker:
    """Counts hundredths of a fit. The count never falls, and the total never changes.

    The stage says which fold is running and how many of its members are trained.
    """

    def __init__(self, progress: Progress, n_fits: int) -> None:
        self._progress = progress
        self._total = n_fits * STEPS_PER_FIT
        self._stage = ""
        self._done = self._stage_end = 0

    @contextmanager
    def stage(self, name: str, n_fits: int) -> Iterator[None]:
        """Work that was allowed `n_fits`. What it does not need counts as done when it ends."""
        self._stage, self._stage_end = name, self._done + n_fits * STEPS_PER_FIT
        self._report(name, self._done)
        yield
        self._report(name, self._stage_end)

    def watch(self, n_fits: int = 1) -> Progress:
        """The callback for the next piece of work in this stage."""
        start = self._done

        def report(counted: str, done: int, total: int) -> None:
            share = n_fits * STEPS_PER_FIT * done // max(1, total)
            unit = "steps" if counted == self._stage else counted
            self._report(f"{self._stage}: {done} of {total} {unit}", start + share)

        return report

    def _report(self, stage: str, done: int) -> None:
        self._done = max(self._done, min(done, self._stage_end))
        self._progress(stage, self._done, self._total)
