"""How long a job has still to run, going by its pace so far."""

import math
import time

# Until a job has come this far, its pace says little. A long one need not wait for as much.
MIN_SHARE, MIN_SECONDS = 0.1, 1
MIN_SHARE_IF_LONG, LONG_SECONDS = 0.02, 60


class TimeLeft:
    """Counts from the first report of a total, so loading the table is no part of the pace."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._share = 0.0

    def add(self, done: int, total: int) -> None:
        if total:
            self._share = done / total
            self._first = self._first or (time.monotonic(), self._share)

    def seconds(self) -> int | None:
        """Rounded up. It grows while the job makes no progress."""
        if self._first is None:
            return None
        elapsed, gained = time.monotonic() - self._first[0], self._share - self._first[1]
        needed = MIN_SHARE if elapsed < LONG_SECONDS else MIN_SHARE_IF_LONG
        if elapsed < MIN_SECONDS or gained < needed:
            return None
        return math.ceil(elapsed * (1 - self._share) / gained)
