"""The text of a cell: how typed values are written, and how text is normalised."""

import datetime as dt
import json
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Indices

_INVISIBLE = dict.fromkeys(map(ord, "\0\x1a\u200b\u200e\u200f\u2060\ufeff"))
# East Asian keyboards type full-width forms of the ASCII letters, digits and signs.
_NARROW = {code + 0xFEE0: code for code in range(ord("!"), ord("~") + 1)}
# Word processors and phones curl quotes and lengthen hyphens as they are typed.
_PLAIN = _NARROW | str.maketrans(
    "\u2018\u2019\u02bc\u201c\u201d\u201e\u2010\u2011\u2013\u2014\u2212", "'''" + '"""' + "-----"
)

Cells = Sequence[Any] | NDArray[Any]
"""One column's cells, of any type."""
LISTS = (list, tuple, set, frozenset, np.ndarray)
"""The types of a cell that holds several values."""
Fault = Literal["text", "unit", "convention"]
"""Why a cell is unreadable: it is no value at all, or not written as its column is."""
NOT_SINGLE = "is not a single number, text or date"


@dataclass(frozen=True)
class CodedCells(Sequence[Any]):
    """A column in dictionary encoding, so that each distinct cell is read only once."""

    distinct: Cells
    codes: Indices
    """Each row's place in `distinct`."""

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: Any) -> Any:
        return self.distinct[self.codes[row]]

    def __iter__(self) -> Iterator[Any]:
        return map(self.distinct.__getitem__, self.codes.tolist())


class Unreadable(ValueError):
    """A cell is not a value of its column's kind. The message completes "'the cell' ..."."""

    fault: ClassVar[Fault] = "text"


class OtherUnit(Unreadable):
    """A number is not in its column's unit."""

    fault = "unit"


class OtherConvention(Unreadable):
    """A cell would be a value under a date order or a decimal mark that was not given."""

    fault = "convention"


def clean(text: str) -> str:
    """Remove invisible characters, collapse whitespace and normalise accents (NFC)."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """`clean`, with letter case, letter width, curled quotes and dashes normalised too."""
    text = clean(text)
    return (text if text.isascii() else text.translate(_PLAIN)).casefold()


def cell_text(cell: object) -> str:
    """Write a typed value as a clean CSV file would hold it. A missing value is empty."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool() | np.bool_():
            return "true" if cell else "false"
        case float() | np.floating():
            return "" if np.isnan(cell) else str(cell).removesuffix(".0")
        case np.timedelta64():  # Before the integers, of which NumPy counts it one.
            return cell_text(cell.astype("timedelta64[us]").item())
        case int() | np.integer() | Decimal() | dt.time() | np.datetime64():
            return str(cell)
        case dt.timedelta():
            clock = (dt.datetime.min + dt.timedelta(0, cell.seconds, cell.microseconds)).time()
            return f"{cell.days} days {clock}"
        case list() | tuple() | set() | frozenset() | np.ndarray():
            return _list_text(cell)
        case dt.date():
            return cell.isoformat().removesuffix("T00:00:00")
        case bytes():
            try:
                return cell.decode()
            except UnicodeDecodeError:
                raise Unreadable("is not UTF-8 text") from None
    if type(cell).__name__ == "NAType":  # pandas.NA, without importing pandas.
        return ""
    if type(cell).__name__ in ("Interval", "Period", "UUID"):
        return str(cell)
    raise Unreadable(NOT_SINGLE)


def _list_text(cell: Any) -> str:
    """A flat list as JSON."""
    if isinstance(cell, np.ndarray) and cell.ndim != 1:
        raise Unreadable("is not a flat list")
    entries = []
    for entry in sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell:
        if isinstance(entry, LISTS):
            raise Unreadable("is not a flat list")
        text = cell_text(entry)
        is_bare = isinstance(entry, float | int | np.number | Decimal) or not text
        entries.append(text or "null" if is_bare else json.dumps(text, ensure_ascii=False))
    return f"[{', '.join(entries)}]"
