"""Column names: matching what was sent to what is wanted, and what a name suggests."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wagwalsh.common.messages import quoted
from wagwalsh.schema.cells import fold

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+|#")


def match_names(wanted: Sequence[str], sent: Iterable[str]) -> dict[str, str]:
    """Map wanted names to sent ones: exactly, or ignoring case and spacing if only one fits."""
    sent = set(sent)
    matched = {name: name for name in wanted if name in sent}
    if len(matched) < len(wanted):
        spare = _by_folded(sent.difference(wanted))
        for key, names in _by_folded(name for name in wanted if name not in sent).items():
            if len(names) == 1 and len(spare.get(key, ())) == 1:
                matched[names[0]] = spare[key][0]
    return matched


def _by_folded(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(fold(str(name)), []).append(name)
    return groups


def nested_names(names: Iterable[str]) -> dict[str, list[str]]:
    """Each folded prefix, such as `address`, with the names that are under it."""
    under: dict[str, list[str]] = {}
    for name in names:
        for point in re.finditer(r"\.", name):
            under.setdefault(fold(name[: point.start()]), []).append(name)
    return under


def unnested(
    row: Mapping[str, Any], under: Mapping[str, list[str]], prefix: str = ""
) -> dict[str, Any]:
    """Flatten nested objects to names such as `address.city`. A null object gives null in each."""
    flat: dict[str, Any] = {}
    inner: dict[str, Any] = {}
    for key, cell in row.items():
        name = f"{prefix}{key}"
        flat[name] = cell
        if isinstance(cell, dict) and fold(name) in under:
            inner |= unnested(cell, under, f"{name}.")
        elif cell is None:
            inner |= dict.fromkeys(under.get(fold(name), ()))
    sent = set(map(fold, flat))
    return flat | {name: cell for name, cell in inner.items() if fold(name) not in sent}


def nearest(name: str, others: Iterable[str], likeness: float = 0) -> str | None:
    folded = {fold(str(other)[:100]): other for other, _ in zip(others, range(5000), strict=False)}
    close = difflib.get_close_matches(fold(name[:100]), folded, n=1, cutoff=likeness)
    return folded[close[0]] if close else None


def describe_absent(wanted: Sequence[str], sent: Iterable[str]) -> str:
    """Name the wanted columns that were not sent, each with the nearest spare name that was."""
    sent = list(sent)
    matched = match_names(wanted, sent)
    used = set(matched.values())
    spare = [name for name in sent if name not in used]
    absent = [name for name in wanted if name not in matched]
    parts = []
    for name in absent[:10]:
        near = nearest(name, spare, likeness=0.5)  # Another table's names are no help.
        hint = "" if near is None else f" (the nearest name sent is {quoted(near)})"
        parts.append(quoted(name) + hint)
    more = f" and {len(absent) - 10:,} more" if len(absent) > 10 else ""
    return f"the column{'s' if len(absent) > 1 else ''} {', '.join(parts)}{more}"


def words(name: str) -> list[str]:
    """`customerID` and `customer_id` both give `customer` and `id`."""
    return [word.lower() for word in _WORD.findall(name)]


def positional_name(index: int) -> str:
    return f"column_{index + 1}"


def are_positional(names: Sequence[str]) -> bool:
    return all(name == positional_name(index) for index, name in enumerate(names))


def unused_name(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. The result is added to `taken`."""
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate
