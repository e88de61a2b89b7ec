"""Printing. Results go to standard output and all else to standard error, always as plain text."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import typer

from wagwalsh.common.messages import local_time as local_time
from wagwalsh.common.messages import percent as percent
from wagwalsh.common.messages import plain as plain
from wagwalsh.display.blocks import Block, Message, Omitted, Table, Text, Warnings
from wagwalsh.display.blocks import Json as Json
from wagwalsh.display.text import lines
from wagwalsh_service.cli.failures import os_errors_as_failure
from wagwalsh_service.cli.flags import with_flags

Bar = Callable[[str, int, int], None]
"""Takes (stage, done, total). A total of 0 means that it is not known."""


def say(text: str = "", bold: bool = False) -> None:
    _print_result(typer.style(plain(text), bold=True) if bold else plain(text))


def note(text: str) -> None:
    typer.echo(plain(text), err=True)


def print_json(value: object) -> None:
    _print_result(json.dumps(value, indent=2))


def _print_result(text: str) -> None:
    with os_errors_as_failure("write to standard output"):
        typer.echo(text)


def print_table(rows: Sequence[Json]) -> None:
    """The keys are the headings."""
    print_blocks([Table.of(rows)])


def print_blocks(blocks: Iterable[Block]) -> None:
    for line in lines(map(_in_own_words, blocks)):
        say(*line)


def _in_own_words(block: Block) -> Block:
    match block:
        case Message(text):
            return Text(with_flags(text))
        case Warnings(messages):
            return Warnings([with_flags(message) for message in messages])
        case Omitted(what):
            return Text(f"--json has {what}.")
    return block


def print_warnings(warnings: Sequence[Json]) -> None:
    for warning in warnings:
        note(f"Warning: {with_flags(warning['message'])}")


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
