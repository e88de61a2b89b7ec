"""How messages quote cells, list names and count things."""

import reprlib

import numpy as np


def quoted(cell: object) -> str:
    """A cell or name as messages show it, cut short if it is long."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    text = repr(cell[:100]) if isinstance(cell, str) else reprlib.repr(cell)
    return text if len(text) <= 80 else text[:76] + "..." + text[-1]


def listed(cells: list[str], most: int = 10) -> str:
    more = f" and {len(cells) - most:,} more" if len(cells) > most else ""
    return ", ".join(map(quoted, cells[:most])) + more


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
