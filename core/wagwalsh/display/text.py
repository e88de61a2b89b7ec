"""A report as plain text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from wagwalsh.common.messages import plain
from wagwalsh.display.blocks import Block, Heading, Message, Omitted, Table, Text, Warnings


class Line(NamedTuple):
    text: str
    bold: bool = False


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(line.text for line in lines(blocks))


def lines(blocks: Iterable[Block]) -> Iterator[Line]:
    previous = None
    for block in blocks:
        if previous and _is_set_apart(previous, block):
            yield Line("")
        yield from _lines(block)
        previous = block


def _is_set_apart(previous: Block, block: Block) -> bool:
    if isinstance(previous, Heading) or isinstance(block, Omitted):
        return False
    return isinstance(previous, Table) or isinstance(block, Heading | Table | Warnings)


def _lines(block: Block) -> Iterator[Line]:
    match block:
        case Heading(text) | Text(text, strong=True):
            yield Line(plain(text), bold=True)
        case Text(text) | Message(text):
            yield Line(plain(text))
        case Omitted(what):
            yield Line(f"Not shown: {what}.")
        case Warnings(messages):
            yield Line("Warnings", bold=True)
            yield from (Line(f"- {plain(message)}") for message in messages)
        case Table(rows):
            yield from _table(rows)


def _table(rows: Sequence[Sequence[object]]) -> Iterator[Line]:
    """One line a row however narrow the terminal, so that ids can be copied and lines searched."""
    from rich.cells import cell_len, set_cell_size

    cells = [["-" if cell is None else plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        yield Line("  ".join(map(set_cell_size, row, widths)).rstrip(), bold=number == 0)
