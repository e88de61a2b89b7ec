"""Reading an upload whose `names` or `missing` may be a list that a client joined with commas.

`-999,-1` is two markers and `1,000` is one. Only the table can settle the cases in between.
"""

import math
import re
from collections.abc import Callable

import wagwalsh
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean
from wagwalsh.schema.missing import MISSING_NUMBER
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.tables.options import MAX_MARKERS, ReadOptions
from wagwalsh_service.datasets.form import FormOptions
from wagwalsh_service.errors import shown

Reader = Callable[[ReadOptions], "wagwalsh.Table"]

_COMMA_OF_NUMBER = re.compile(r"(^|\d),\d")
# No list of codes has an item such as `000`.
_PADDED_GROUP = re.compile(r"\d,0\d")


def read_as_meant(read: Reader, form: FormOptions) -> "wagwalsh.Table":
    options = ReadOptions(**form.model_dump())
    table = _with_joined_names(read, options) if "names" in form.maybe_joined else read(options)
    if "missing" not in form.maybe_joined:
        return table
    (text,) = options.missing or []
    if (_PADDED_GROUP.search(text) and _is_number(text)) or _holds_any(table, [text]):
        return table
    pieces = [piece.strip("[]'\" ") for piece in text.split(",")]
    if not _COMMA_OF_NUMBER.search(text) and _are_common_markers(pieces):
        return read(options.model_copy(update={"names": table.options.names, "missing": pieces}))
    if _holds_any(table, pieces):
        raise TableError(
            f"`missing` is {shown(text)}, which may be one marker or several. No cell holds it, "
            "but some hold a piece of it. Send a JSON array, such as "
            '["98", "99"] for two markers or ["98,99"] for one.'
        )
    return table


def _with_joined_names(read: Reader, options: ReadOptions) -> "wagwalsh.Table":
    """The text is one name only if the table has one column."""
    (text,) = options.names or []
    try:
        return read(options.model_copy(update={"names": text.split(",")}))
    except TableError as error:
        if "`names`" not in str(error):
            raise
        try:
            return read(options)
        except TableError:
            raise TableError(f"{error} If a name holds a comma, send a JSON array.") from None


def _is_number(text: str) -> bool:
    return not all(map(math.isnan, number_candidates(clean(text))))


def _are_common_markers(texts: list[str]) -> bool:
    are_common = all(text.casefold() in MISSING_NUMBER or _is_number(text) for text in texts)
    return are_common and len(texts) <= MAX_MARKERS


def _holds_any(table: "wagwalsh.Table", texts: list[str]) -> bool:
    wanted = [text.strip().lower() for text in texts if text.strip()]
    for batch in table.cells.batches(range(len(table.profile.columns))):
        for column in batch.get_columns()[:-1]:
            cells = column.cast(str).str.strip_chars().str.to_lowercase()
            if (cells.is_in(wanted) | cells.str.replace(r"\.0+$", "").is_in(wanted)).any():
                return True
    return False
