"""How long work tells its caller where it is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from shutil import get_terminal_size
from typing import Any

from wagwalsh.common.messages import plain

Progress = Callable[[str, int, int], None]
"""Called with (stage, done, total), by one thread at a time. A total of 0 is not yet known."""

_BAR = "{percentage:3.0f}% {bar:24} {elapsed} {desc}"


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback of a caller that is not watching."""


@contextmanager
def watching(progress: Progress | bool | None) -> Iterator[Progress]:
    """The caller's own callback or, for True, a bar that is wiped afterwards."""
    if progress is not True:
        yield progress or silent
        return
    from tqdm import tqdm  # Its plain bar, as the one for notebooks needs widgets.

    width, height = get_terminal_size()  # tqdm draws nothing on a terminal that states no size.
    # Jupyter shades standard error red, and would keep an empty red line once the bar is wiped.
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    style: dict[str, Any] = {
        "file": sys.stdout if is_notebook else sys.stderr,
        "bar_format": _BAR,
        "ascii": " ╸━",
        "ncols": width - 1,
        "nrows": height,
    }
    with tqdm(total=1, leave=False, miniters=0, **style) as bar:

        def draw(stage: str, done: int, total: int) -> None:
            is_first = not bar.desc
            bar.set_description_str(plain(stage), refresh=False)
            bar.total = max(total, done, 1)
            is_drawn = bar.update((done if total else 0) - bar.n)
            # tqdm skips updates in quick succession, but a long wait may follow these two.
            if not is_drawn and (is_first or 0 < total <= done):
                bar.refresh()

        yield draw


@contextmanager
def above_bar(progress: Progress | bool | None) -> Iterator[None]:
    """For writing to standard error while `watching`, on a line that the bar does not share."""
    if progress is not True:
        yield
        return
    from tqdm import tqdm

    with tqdm.external_write_mode():
        yield
