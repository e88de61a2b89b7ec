"""Printing. Results go to standard output and all else to standard error, always as plain text."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import typer

from wagwalsh_service.cli.failures import os_errors_as_failure
from wagwalsh_service.cli.flags import with_flags

Json = dict[str, Any]
Bar = Callable[[str, int, int], None]
"""Takes (stage, done, total). A total of 0 means that it is not known."""

# Control characters, and those that change the direction of text.
_CONTROL_CHARACTERS = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def plain(text: object) -> str:
    """Names and cells come from files that anyone may have written, so escapes are spelled out."""
    return _CONTROL_CHARACTERS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(text: str = "", bold: bool = False) -> None:
    _print_result(typer.style(plain(text), bold=True) if bold else plain(text))


def note(text: str) -> None:
    typer.echo(plain(text), err=True)


def heading(text: str) -> None:
    say()
    say(text, bold=True)


def print_json(value: object) -> None:
    _print_result(json.dumps(value, indent=2))


def _print_result(text: str) -> None:
    with os_errors_as_failure("write to standard output"):
        typer.echo(text)


def print_table(rows: Sequence[Json]) -> None:
    """The keys are the headings."""
    print_grid([list(rows[0]), *(list(row.values()) for row in rows)])


def print_grid(rows: Sequence[Sequence[object]]) -> None:
    """One line a row however narrow the terminal, so that ids can be copied and lines searched."""
    from rich.cells import cell_len, set_cell_size

    cells = [["-" if cell is None else plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        say("  ".join(map(set_cell_size, row, widths)).rstrip(), bold=number == 0)


def print_warnings(warnings: Sequence[Json]) -> None:
    for warning in warnings:
        note(f"Warning: {with_flags(warning['message'])}")


def percent(share: float | None) -> str:
    """Never rounds "nearly always" to 100%, or "rarely" to 0%."""
    if share is None:
        return "-"
    text = f"{share:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < share < 1 else text


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"


@contextmanager
def progress_bar() -> Iterator[Bar]:
    """Drawn only on a terminal, and wiped afterwards."""
    if not sys.stderr.isatty():
        yield lambda stage, done, total: None
        return
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.BarColumn(bar_width=24),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as drawn:
        task = drawn.add_task("", total=None)
        yield lambda stage, done, total: drawn.update(
            task, description=plain(stage), completed=done, total=total or None
        )
