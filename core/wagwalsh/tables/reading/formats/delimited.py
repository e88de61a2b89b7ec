"""CSV, TSV and whitespace-separated text."""

import csv
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import dropwhile, islice

import polars as pl

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError
from wagwalsh.schema.cells import clean
from wagwalsh.schema.dates import date_candidates
from wagwalsh.tables.file_profile import Reading
from wagwalsh.tables.options import WHITESPACE, ReadLimits, ReadOptions
from wagwalsh.tables.reading.formats.regular_lines import BulkReader
from wagwalsh.tables.reading.grid import EMPTY_LINE, Grid, Row
from wagwalsh.tables.reading.headers import is_plain_value
from wagwalsh.tables.reading.layout import is_row_count
from wagwalsh.tables.reading.row_filter import RowFilter, grid_from_rows
from wagwalsh.tables.reading.source import Source
from wagwalsh.tables.writing import unescaped

# Ties go to the earlier one: a file that splits evenly at tabs and at commas is split at tabs.
_SEPARATORS = ["\t", ";", "|", ",", WHITESPACE]
_QUOTES = {"double": '"', "single": "'", "none": None}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_NO_BREAK_PADDING = re.compile("[ \xa0]{2,}")
_CODE_FENCE = re.compile(r"```+ ?\w*\s*")
# A spreadsheet that opened a CSV file as one column saves its rows in quotes, often with padding.
_QUOTED_ROW = re.compile(r'"((?:[^"]|"")*+)"[,;]*\n?')
_LIBSVM_ROW = re.compile(r"[-+0-9.,]+(?:\s+(?:qid|[0-9]+):[-+0-9.eE]+)+\s*(?:#.*\s*)?")
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 300_000
_MAX_CELL = 2**23


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None = '"'
    escape: str | None = None
    quoted_rows: bool = False

    @property
    def is_standard(self) -> bool:
        """Whether Polars can split it."""
        is_one_byte = len(self.separator.encode()) == 1
        return is_one_byte and not self.escape and not self.quoted_rows


def read_delimited(
    source: Source, encoding: str, reading: Reading, options: ReadOptions, limits: ReadLimits
) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_CELL))
    with closing(source.lines(encoding)) as lines:
        sample = _first_lines(islice(lines, (options.start_line or 1) - 1, None))
    if options.separator is None and _is_libsvm(sample):
        raise TableError(
            "The file is in LIBSVM's sparse format (`label index:value ...`), which has no column "
            "names. Load it with scikit-learn's load_svmlight_file, and save it as CSV or Parquet."
        )
    dialect = _of_quoted_rows(sample, options) or _find_dialect(sample, options)
    reading.separator = dialect.separator
    quotes_names = 2 * sum(line.startswith('"') for line in sample) > len(sample)

    def split(lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        return split_rows(lines, dialect, options.start_line or 1, options.quote is None)

    def read_in_bulk(row_filter: RowFilter) -> Iterator[Row | pl.DataFrame]:
        reader = BulkReader(dialect.separator, dialect.quote, row_filter)
        with closing(reader.numbered(source, encoding)) as lines:
            rows = dropwhile(lambda row: row[0] <= row_filter.last_sampled, split(lines))
            yield from reader.fill_in(rows)

    with closing(source.lines(encoding)) as lines:
        read_rest = read_in_bulk if dialect.is_standard else None
        rows = split(enumerate(lines, 1))
        return grid_from_rows(rows, reading, options, limits, quotes_names, read_rest)


def split_rows(
    lines: Iterable[tuple[int, str]],
    dialect: Dialect,
    start_line: int = 1,
    check_quotes: bool = False,
) -> Iterator[Row]:
    """Split numbered lines into cells. A row has the number of the line on which it starts."""
    line = number = 0  # The row's first line, or 0 between rows, and the line that was read last.
    may_be_escaped = is_border = False
    quote, separator = dialect.quote or "\n\n", re.escape(dialect.separator)
    in_quotes = rf"{quote}(?:[^{quote}]|{quote}{quote})*+{quote}"
    padded_quote = re.compile(rf"({in_quotes})(?: +(?={separator}|$))?")

    def prepared() -> Iterator[str]:
        """The lines as `csv` accepts them. It asks for one only when it has read the last."""
        nonlocal line, number, may_be_escaped, is_border
        before_padding = quote + " "
        for number, text in islice(lines, start_line - 1, None):
            line = line or number
            may_be_escaped |= "'" in text
            if number == line:  # Otherwise the line continues a quoted cell.
                is_border = text[:1] in "`|+-:" and _is_border(text)
                if is_border or (number == start_line and _EXCEL_HINT.fullmatch(text)):
                    text = "\n"
                elif dialect.quoted_rows:
                    text = _out_of_quotes(text)
            if dialect.separator == WHITESPACE:
                yield _plainly_spaced(text) + "\n"
            elif before_padding in text:
                reopened = "" if number == line else quote
                yield padded_quote.sub(r"\1", reopened + text)[len(reopened) :]
            else:
                yield text

    reader = csv.reader(
        prepared(),
        delimiter=" " if dialect.separator == WHITESPACE else dialect.separator,
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
        escapechar=dialect.escape,
        skipinitialspace=True,
        strict=True,
    )
    try:
        for cells in reader:
            if number > line and check_quotes and _spans_whole_rows(cells, dialect):
                raise TableError(
                    f"A quote opens at line {line} and closes at line {number}, but each of "
                    "those lines looks like a row. Remove the stray quotes, or set `quote` to "
                    "`none` to read quotes as text or to `double` if this is one cell."
                )
            if may_be_escaped:
                cells = [*map(unescaped, cells)]
            yield line, cells if cells or is_border else EMPTY_LINE
            line, may_be_escaped = 0, False
    except csv.Error as error:
        fault = "is never closed"
        if "expected after" in str(error):
            fault = f"is not closed at the end of a cell (line {number})"
        raise TableError(
            f"A quote that opens at line {line} {fault}. Close it and double any quotes inside "
            "the cell, or set `quote` to `none` to read quotes as text."
        ) from None


def _out_of_quotes(line: str) -> str:
    found = _QUOTED_ROW.fullmatch(line)
    return found[1].replace('""', '"') + "\n" if found else line


def _plainly_spaced(line: str) -> str:
    """Normalise spaces. If the line has plain ones, a single no-break space stays in its cell."""
    line = line.replace("\t", " ").strip()
    if line.isascii():
        return line
    return _NO_BREAK_PADDING.sub(" ", line) if " " in line else line.replace("\xa0", " ")


def _is_border(line: str) -> bool:
    """A Markdown code fence, or the rule under the header of a table that is drawn in text."""
    return bool(_CODE_FENCE.fullmatch(line)) or (not line.strip("-|+: \n") and "---" in line)


def _spans_whole_rows(cells: list[str], dialect: Dialect) -> bool:
    """Whether each line of a multi-line row is as wide as a row, a sign of unmatched quotes."""
    separator = dialect.separator
    if separator == WHITESPACE or len(cells) < 2:
        return False
    widths = [line.count(separator) + 1 for line in separator.join(cells).split("\n")]
    return len(set(widths)) == 1 and widths[0] >= len(cells) and len(widths) > 1


def _first_lines(lines: Iterable[str]) -> list[str]:
    sample, size = [], 0
    for line in islice(filter(str.strip, lines), _SAMPLE_LINES):
        sample.append(line[:_SAMPLE_CHARACTERS])
        size += len(line)
        if size > _SAMPLE_CHARACTERS and len(sample) >= 5:
            break
    return sample


def _is_libsvm(sample: list[str]) -> bool:
    rows = [line for line in sample if " " in line.strip() and not line.startswith("#")]
    # A count beside a clock time, as in `3 12:30`, would match too.
    return all(map(_LIBSVM_ROW.fullmatch, rows)) and any(row.count(":") > 1 for row in rows)


def _of_quoted_rows(sample: list[str], options: ReadOptions) -> Dialect | None:
    """The dialect of the rows, if whole rows are in quotes and make a table once out of them."""
    inner = [*map(_out_of_quotes, sample)]
    opened = [text.strip() for text, line in zip(inner, sample, strict=True) if text != line]
    are_cells = all(
        is_plain_value(text) or (_is_prose(text) and "\t" not in text) for text in opened
    )
    if options.quote or are_cells or inner[1:] == sample[1:]:
        return None
    dialect = _find_dialect(inner, options)
    lengths = [*map(len, _split_sample(inner, dialect))]
    is_table = len(lengths) == len(inner) and min(lengths) == max(lengths) > 1
    return replace(dialect, quoted_rows=True) if is_table else None


def _find_dialect(sample: list[str], options: ReadOptions) -> Dialect:
    if len(sample) > 1 and is_row_count(sample[-1:]):
        sample = sample[:-1]
    text = "".join(sample)
    hint = _EXCEL_HINT.fullmatch(sample[0]) if sample else None
    given = options.separator or (hint[1] if hint and hint[1] in _SEPARATORS else None)
    dialects = [
        _with_quoting(separator, sample, text, options)
        for separator in ([given] if given else _SEPARATORS)
        if given or separator in text or separator == WHITESPACE
    ]
    if given:
        return dialects[0]
    for whole in [dialect for dialect in dialects if _splits_every_line_alike(sample, dialect)]:
        dialects = [d for d in dialects if d == whole or not _is_inside_cells(sample, d, whole)]
    scores = [_dialect_score(sample, dialect) for dialect in dialects]
    best = dialects[scores.index(max(scores))]
    if max(scores) <= 0.3 or (best.separator == WHITESPACE and _is_one_column(sample, best)):
        return _with_quoting(",", sample, text, options)
    return best


def _splits_every_line_alike(sample: list[str], dialect: Dialect) -> bool:
    lengths = {len(cells) for cells in _split_sample(sample, dialect)}
    return dialect.separator != WHITESPACE and len(lengths) == 1 and lengths != {1}


def _is_inside_cells(sample: list[str], inner: Dialect, whole: Dialect) -> bool:
    """Whether a separator joins choices, as in `a;b;c`: the names lack it, and it leaves rows' ends
    unsplit. Under a title with a comma, `1,5` is no such end."""
    if inner.separator == WHITESPACE or inner.separator in sample[0]:
        return False
    cells = [cell for row in _split_sample(sample, inner)[-5:] for cell in row]
    return any(_is_unsplit(cell, whole.separator) for cell in cells)


def _is_unsplit(cell: str, separator: str) -> bool:
    """Whether a separator lies between cells here, and not within a number or a phrase."""
    if separator not in cell or is_plain_value(cell):
        return False
    has_values = any(is_plain_value(part.strip()) for part in cell.split(separator))
    return separator == "\t" or has_values or not _is_prose(cell)


def _is_one_column(sample: list[str], spaced: Dialect) -> bool:
    """Whether single spaces are inside cells such as `New York`, and not between them."""
    lines = [line.strip() for line in sample if not _is_border(line)]
    if len(lines) < 2 or any(re.search(r'\s\s|[\t"]', line) for line in lines):
        return False
    has_one_name = " " not in lines[0]
    if all(not all(map(math.isnan, date_candidates(line))) for line in lines[has_one_name:]):
        return True
    rows = _split_sample(sample, spaced)
    lengths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if max(lengths, key=lambda length: lengths[length], default=0) != 2:
        return False
    if any(is_plain_value(cell) for cells in rows for cell in cells):
        return False
    if not has_one_name:
        raise TableError(
            f"The line {quoted(lines[0])} and those below it could be one column or two. "
            "Set `separator` to `comma` for one, or to `whitespace` for two."
        )
    return True


def _with_quoting(separator: str, sample: list[str], text: str, options: ReadOptions) -> Dialect:
    dialect = Dialect(separator, _QUOTES[options.quote or "double"])
    if options.quote is None:
        edge = r"\s" if separator == WHITESPACE else re.escape(separator) + r"\n"
        wrapped = len(re.findall(rf"(?:^|[{edge}]) ?'[^'\n]*'(?=[{edge}]|$)", text))
        if wrapped and 2 * wrapped >= 0.9 * text.count("'") and '"' not in text:
            # A few cells between apostrophes are text, unless their rows are too long otherwise.
            single = Dialect(separator, "'")
            is_common = wrapped >= max(len(sample) / 4, 2)
            if is_common or _n_regular(sample, single) > _n_regular(sample, dialect):
                return single
    if dialect.quote and f"\\{dialect.quote}" in text:
        escaped = replace(dialect, escape="\\")
        if len(_split_sample(sample, escaped)) > len(_split_sample(sample, dialect)):
            return escaped
    return dialect


def _split_sample(sample: list[str], dialect: Dialect) -> list[list[str]]:
    """The rows up to the first faulty quote, which may only be where the sample was cut."""
    rows = []
    try:
        for _, cells in split_rows(enumerate(sample, 1), dialect):
            rows.append(cells)
    except TableError:
        pass
    return [cells for cells in rows if cells and cells != EMPTY_LINE]


def _n_regular(sample: list[str], dialect: Dialect) -> int:
    """How many rows have the commonest length."""
    return max(Counter(map(len, _split_sample(sample, dialect))).values(), default=0)


def _dialect_score(sample: list[str], dialect: Dialect) -> float:
    """How well a dialect fits: its rows are of one length, and its cells are single values."""
    rows = _split_sample(sample, dialect)
    penalty = 1.0
    if len(rows) < min(3, len(sample)):
        rows, penalty = _split_sample(sample, replace(dialect, quote=None)), 0.98
    lengths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not lengths:
        return 0.0
    length, n_regular = lengths.most_common(1)[0]
    # Titles and notes above a short table must not outweigh it.
    first = next(index for index, cells in enumerate(rows) if len(cells) > 1)
    evenness = n_regular / (len(rows) - first + min(first, 0.1 * len(rows)))
    even = [cells for cells in rows if len(cells) == length]
    cells = [clean(cell) for row in even[:1] + even[-20:] for cell in row[:50]]
    # A cell that holds the separator was in quotes, so its punctuation is no sign of a bad split.
    own = " " if dialect.separator == WHITESPACE else dialect.separator
    marked = [cell for cell in cells if re.search(r"[,;|]", cell) and own not in cell]
    unsplit = sum(not is_plain_value(cell) and not _is_prose(cell) for cell in marked)
    tidiness = 1 - 0.5 * unsplit / len(cells)
    if dialect.separator == WHITESPACE:
        # Spaces are also found inside cells, so any other separator wins a tie.
        penalty *= 0.999 if not marked or not unsplit else 0.7
    return evenness * tidiness * penalty


def _is_prose(cell: str) -> bool:
    """Whether a cell's commas are punctuation, as in `Smith, John`."""
    return re.search(r"[,;|](?! \w)", cell) is None and cell.count(",") < 3
