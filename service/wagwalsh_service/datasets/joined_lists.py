"""Reading an upload whose `names` or `missing` may be a list that a client joined with commas.

`-999,-1` is two markers and `1,000` is one. Only the table can settle the cases in between.
"""

import math
import re
from collections.abc import Callable, Iterator

import polars as pl

from wagwalsh.common.notices import Notice
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean
from wagwalsh.schema.missing import MISSING_NUMBER, MissingRule
from wagwalsh.schema.numerals import number_candidates
from wagwalsh.tables.options import MAX_MARKERS, ReadOptions
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import find_missing
from wagwalsh_service.datasets.form import FormOptions
from wagwalsh_service.errors import shown

Reader = Callable[[ReadOptions], Table]

_COMMA_OF_NUMBER = re.compile(r"(^|\d),\d")
_PADDED_GROUP = re.compile(r"(?<=\d,)0\d+")
_ADVICE = 'Send a JSON array, such as ["98", "99"] for two markers or ["98,99"] for one.'


def read_as_meant(read: Reader, form: FormOptions) -> Table:
    options = ReadOptions(**form.model_dump())
    table = _with_joined_names(read, options) if "names" in form.maybe_joined else read(options)
    return _with_joined_markers(read, table) if "missing" in form.maybe_joined else table


def _with_joined_names(read: Reader, options: ReadOptions) -> Table:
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


def _with_joined_markers(read: Reader, table: Table) -> Table:
    """`table` was read with the whole text as its one marker."""
    (text,) = table.options.missing or []
    if _holds_any(table, [text]):
        return table
    pieces = [piece.strip("[]'\" ") for piece in text.split(",")]
    if not _COMMA_OF_NUMBER.search(text) and _are_common_markers(pieces):
        return read(table.options.model_copy(update={"missing": pieces}))
    doubt = f"`missing` is {shown(text)}, which may be one marker or several."
    # `1,000` is a list only in a table that has codes such as `000`.
    codes = _PADDED_GROUP.findall(text) if _is_number(text) else []
    if _holds_any(table, codes) if codes else _pieces_mark_more(table, text, pieces):
        raise TableError(f"{doubt} No cell holds it, but some hold a piece of it. {_ADVICE}")
    if not codes:
        message = f"{doubt} It was taken for one. {_ADVICE}"
        table.add_warning(Notice(code="one_marker_assumed", message=message))
    return table


def _is_number(text: str) -> bool:
    return not all(map(math.isnan, number_candidates(clean(text))))


def _are_common_markers(texts: list[str]) -> bool:
    are_common = all(text.casefold() in MISSING_NUMBER or _is_number(text) for text in texts)
    return are_common and len(texts) <= MAX_MARKERS


def _holds_any(table: Table, texts: list[str]) -> bool:
    """Whether a cell is spelled so. As a number, `-1,0` would be found in a cell of `-1`."""
    wanted = _spellings(pl.Series(texts)).to_list()
    return any(_spellings(cells).is_in(wanted).any() for cells in _filled_cells(table))


def _spellings(texts: pl.Series) -> pl.Series:
    return texts.str.strip_chars().str.to_lowercase().str.replace(r"\.0+$", "")


def _pieces_mark_more(table: Table, text: str, pieces: list[str]) -> bool:
    as_one, as_several = MissingRule(frozenset(), [text]), MissingRule(frozenset(), pieces)
    return any(
        (find_missing(cells, as_several) & ~find_missing(cells, as_one)).any()
        for cells in _filled_cells(table)
    )


def _filled_cells(table: Table) -> Iterator[pl.Series]:
    """The distinct texts of each batch of rows."""
    for batch in table.cells.batches(range(len(table.profile.columns))):
        columns = [column.cast(pl.String) for column in batch.get_columns()[:-1]]
        cells = pl.concat(columns).unique().str.strip_chars()
        yield cells.filter(cells != "")
