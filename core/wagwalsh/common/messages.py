"""How messages quote cells, list names, count things and give shares."""

import re
import reprlib
from datetime import datetime
from typing import Any

# Control characters, those that change the direction of text, and those that XML cannot hold.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufffe\uffff]")


def plain(text: object) -> str:
    """Names and cells come from files that anyone may have written, so escapes are spelled out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def quoted(cell: Any) -> str:
    """A cell or name as messages show it, cut short if it is long."""
    # NumPy's scalars are known by their shape, so that the command starts without NumPy.
    cell = cell.item() if getattr(cell, "shape", None) == () else cell
    text = repr(cell[:100]) if isinstance(cell, str) else reprlib.repr(cell)
    return text if len(text) <= 80 else text[:76] + "..." + text[-1]


def listed(cells: list[str], most: int = 10) -> str:
    more = f" and {len(cells) - most:,} more" if len(cells) > most else ""
    return ", ".join(map(quoted, cells[:most])) + more


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def percent(share: float | None, *, rough: bool = False) -> str:
    """Never rounds "nearly always" to 100%, or "rarely" to 0%.

    A `rough` one has its decimal only where it is near either, and that decimal matters.
    """
    if share is None:
        return "-"
    gap = round(min(share, 1 - share), 9)
    text = f"{share:.{0 if rough and not 0 < gap < 0.095 else 1}%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if gap > 0 else text


def local_time(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone():%Y-%m-%d %H:%M}"
