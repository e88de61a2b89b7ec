"""What a report is made of. `text` and `html` each lay out these blocks, and escape their text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from wagwalsh.common.json_objects import Json


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    strong: bool = False


@dataclass(frozen=True)
class Message:
    """Text with options in backticks, for which an interface may have names of its own."""

    text: str


@dataclass(frozen=True)
class Table:
    rows: Sequence[Sequence[object]]
    """The first has the headings. None is a cell with no value."""

    @classmethod
    def of(cls, rows: Sequence[Json]) -> Self:
        """The keys are the headings."""
        return cls([list(rows[0]), *(list(row.values()) for row in rows)])


@dataclass(frozen=True)
class Warnings:
    messages: Sequence[str]


@dataclass(frozen=True)
class Omitted:
    what: str
    """Such as "the other 3 classes"."""


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: bytes


@dataclass(frozen=True)
class Folded:
    """What a page shows only when it is asked to."""

    title: str
    blocks: Sequence["Block"]


Block = Heading | Text | Message | Table | Warnings | Omitted | Plot | Folded
Blocks = Iterator[Block]


def omitted(n_in_all: int, n_shown: int, one: str, many: str) -> Blocks:
    """Says that a list was cut, if it was."""
    if (n := n_in_all - n_shown) > 0:
        yield Omitted(f"the other {n:,} {many}" if n > 1 else f"the other {one}")


def warnings(notices: Sequence[Json], most: int | None = None) -> Blocks:
    if notices:
        yield Warnings([notice["message"] for notice in notices[:most]])
        yield from omitted(len(notices), most or len(notices), "warning", "warnings")
