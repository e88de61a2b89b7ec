"""The rules that tell measurements from codes, and categories from identifiers and free text."""

import re

import numpy as np

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.schema.dates import iso_date, serial_days
from wagwalsh.schema.names import words
from wagwalsh.tables.options import Kind
from wagwalsh.tables.profile import MIN_COMMON_ROWS
from wagwalsh.tables.profiling.value_counts import ValueCounts

PLAIN_INTEGER = r"^(?:0|-?[1-9][0-9]{0,17})$"
PADDED_FRACTION = r"^0[0-9]{2,}\.[0-9]+$"

# A letter of a script that puts no spaces between words.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_PHRASE = rf"\pL\pL\S*\s+\S*\pL\pL|{_UNSPACED}{{4}}"
_SENTENCE = rf"(?:\S+\s+){{4}}\S|{_UNSPACED}{{8}}"

_COMPACT_DATE = r"^(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])(?:\.0)?$"
_DAY_NUMBER = r"^[1-5][0-9]{4}(?:[.,][0-9]+)?$"

_DATE_WORDS = {"date", "datum", "dob"}
_CODE_WORDS = {"id", "uuid", "guid", "zip", "zipcode", "postcode", "plz"}
_KEY_WORDS = {"no", "nr", "number", "key", "code", "phone", "#"}
_COUNTER_NAMES = {"index", "idx", "row", "rowid", "rownum", "unnamed 0", "index level 0"}
_THINGS = """
    account applicant case client counter customer employee entry example ident identifier
    instance item line member num obs observation order participant passenger patient person pk
    record respondent run sample seq sequence serial student subject ticket transaction trial
    unnamed user column device invoice loan policy product session shop store
"""
_COUNTED_THINGS = {*_THINGS.split(), *_CODE_WORDS, *_KEY_WORDS, *_COUNTER_NAMES}
_RUN_TOGETHER = re.compile(rf"(?i)({'|'.join(_THINGS.split())})(id|no|nr|number|key|code)\b")
# Names of what is measured or set, and the units that such names end in.
_MEASURES = """
    age altitude amount amplitude angle area assets balance budget bytes capacity concentration
    cost current density depth diameter distance dosage dose duration energy flow force frequency
    gain gdp height humidity income intensity latitude length level load longitude mass percent
    percentage ph population power pressure price profit quantity radius rate resistance revenue
    salary sales score setpoint size speed strain stress temp temperature thickness threshold time
    timestamp torque turnover value velocity voltage volume wavelength weight width second seconds
    minute minutes hour hours day days week weeks month months year years celsius cm db deg
    degrees hz kelvin kg khz km kpa kw mg mhz ml mm ms mv nm pct psi rpm volts
"""
_QUANTITIES = frozenset(_MEASURES.split())


def mostly_values(counts: ValueCounts, readable: Mask) -> bool:
    """Whether a column is numbers or dates with a few unparseable cells, and not categorical."""
    if readable.all():
        return True
    # Infinity cannot be learned from, but it is no sign of categories either.
    unparseable = counts.rows[~readable & ~counts.matches(r"(?i)^[-+]?inf(?:inity)?$")]
    n_values = int(readable.sum())
    if n_values == 0 or len(unparseable) == 0:
        return n_values > 0
    share = int(unparseable.sum()) / counts.n_cells
    if n_values <= 10 and unparseable.max() >= 3:
        return False  # Such as 1, 2, 3 and `4+`.
    if share <= 0.05 or (unparseable.sum() == 1 and share <= 1 / 3):
        return True
    if n_values <= 20:
        return share <= 0.2 and len(unparseable) <= 3
    return share <= 0.6 and len(unparseable) <= 6  # Such as `<0.1` or `refused` among measurements.


def kind_of_numbers(name: str, counts: ValueCounts, values: Doubles, is_index: bool) -> Kind | None:
    """`numeric` or `id`, or None for codes, which are then profiled as text."""
    has_padding = bool(counts.text.str.contains("^0[0-9]").any())
    if has_padding and _are_pointed_codes(counts, values):
        return None
    if not np.array_equal(values, np.rint(values)):
        return "numeric"
    if has_padding and _are_padded_codes(counts, values):
        return None
    if (has_padding or values.max() >= 1e15) and counts.matches(r"^[0-9]{16,}$").any():
        return None
    if np.abs(values).max() > 2**53:
        return "numeric"
    parts = _words(name)
    n_cells, n_distinct = counts.n_cells, len(np.unique(values))
    is_named = bool(parts) and (parts[-1] in _CODE_WORDS or parts[0] in ("zip", "postal"))
    is_named = is_named or _are_serial_numbers(name, values)
    if " ".join(parts) in _COUNTER_NAMES and 2 * n_distinct >= n_cells >= 3:
        return "id"  # A row counter, even if it restarts where files were concatenated.
    if n_distinct < 0.98 * n_cells or n_cells < 3:
        return None if is_named else "numeric"
    is_index = is_index and n_cells >= 10 and 0 <= values.min() <= values.max() / 4
    if is_named or is_index or is_counter(name, values):
        return "id"
    return "id" if parts and parts[-1] in _KEY_WORDS and n_cells >= 10 else "numeric"


def _words(name: str) -> list[str]:
    """`words`, which also parts `customerid`, though not `paid`."""
    return words(_RUN_TOGETHER.sub(r"\1 \2", name))


def _is_quantity(name: str) -> bool:
    """Whether a name says what was measured, as `temperature`, `gap_mm` and `T (°C)` do."""
    parts = _words(name)
    if not parts or parts[-1] in _COUNTED_THINGS:
        return False
    return not _QUANTITIES.isdisjoint(parts) or re.search(r"[(\[].{1,6}[)\]]$", name) is not None


def _are_serial_numbers(name: str, values: Doubles) -> bool:
    """Whether whole numbers are long, of one length, and named as `account` or `LoanNr_Chk` are."""
    parts = _words(name)
    # A first word such as `number` or `customer` says what is measured, if more follow.
    is_key = not (_KEY_WORDS | _CODE_WORDS).isdisjoint(parts[1:]) or "id" in parts
    is_key = is_key or (bool(parts) and _COUNTED_THINGS.issuperset(parts))
    if not is_key or "of" in parts or _is_quantity(name):
        return False
    width = len(str(int(values.max())))
    return bool(len(values) >= 20 and width >= 8 and values.min() >= 10 ** (width - 1))


def _are_padded_codes(counts: ValueCounts, values: Doubles) -> bool:
    """Leading zeros mark codes, except in days and months, and in amounts padded to a width."""
    padded = counts.matches(r"^0[0-9]+$")
    if not padded.any():
        return False
    digits = counts.matches(r"^[0-9]+$")
    if len(np.unique(values[digits])) < digits.sum():
        return True
    if not counts.matches(r"^0[0-9]{2,}$").any():
        return False
    # Fixed-width amounts are all padded and often include zero, which is seldom a code.
    return not (padded.all() and len(values) > 20 and counts.rows[values == 0].sum() > 1)


def _are_pointed_codes(counts: ValueCounts, values: Doubles) -> bool:
    """Whether decimals with leading zeros are codes, such as the diagnosis `038.9`, not amounts."""
    padded = counts.matches(r"^0[0-9]+\.[0-9]+$")
    if not padded.any() or not counts.matches(r"^[0-9]+(?:\.[0-9]+)?$").all():
        return False
    if np.isin(values[padded], values[~counts.matches(r"^0[0-9]")]).any():
        return True
    # Padded amounts have one length. Codes have one width before the point, and vary after it.
    stems = counts.text.str.extract(r"^([0-9]+)").str.len_bytes()
    is_branching = stems.n_unique() == 1 < counts.text.str.len_bytes().n_unique()
    return is_branching and bool(counts.matches(PADDED_FRACTION).any())


def are_dates_in_digits(name: str, counts: ValueCounts) -> bool:
    """`20240131` and a spreadsheet's `45322` are dates if the column's name says so.

    Under another name, the first may be a pupil's year, class and seat.
    """
    parts = words(name)
    if _DATE_WORDS.isdisjoint(parts):
        return False
    is_running_total = len(parts) > 2 and parts[-2:] == ["to", "date"]
    pattern = _COMPACT_DATE if is_running_total else f"{_COMPACT_DATE}|{_DAY_NUMBER}"
    return bool(counts.matches(pattern).all())


def may_be_dates(counts: ValueCounts, values: Doubles) -> str | None:
    """What these numbers could be instead, if anything."""
    if len(values) >= 10 and (values // 10_000 == 4).all():
        first = iso_date(serial_days(str(values.min())))
        return f"a spreadsheet's day numbers for {first} and later"
    if re.match(_COMPACT_DATE, counts.text[0]) and counts.matches(_COMPACT_DATE).all():
        return "dates, written as year, month and day"
    return None


def are_numbered_things(name: str, counts: ValueCounts, values: Doubles) -> bool:
    """Whether `PEN1001`, `PEN1002` and so on count the rows, though PEN is a currency."""
    is_unique = len(counts) == counts.n_cells and bool(counts.matches("^[A-Za-z]+[0-9]+$").all())
    return is_unique and is_counter(name, values)


def are_seasons(counts: ValueCounts) -> bool:
    """Whether texts such as `2010-11` are pairs of years: in each, the second follows the first."""
    pairs = counts.text.filter(counts.matches(r"^[0-9]{4}-[0-9]{2}$"))
    if len(pairs) < max(2, len(counts) / 2):
        return False
    return all((int(pair[:4]) + 1) % 100 == int(pair[5:]) for pair in pairs)


def is_counter(name: str, values: Doubles) -> bool:
    """Whether distinct integers, in row order, count the rows. A sweep differs only by its name."""
    n, low = len(values), values.min()
    span = values.max() - low + 1
    if span > 2 * n or _is_quantity(name):
        return False
    is_sorted = bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())
    if span == n:
        return n >= (10 if is_sorted else 30) if low in (0, 1) else n >= 100 and is_sorted
    # Some rows were filtered out after they were numbered.
    return is_sorted and n >= 100 and 2 * int(np.isin(np.diff(values), (-1, 1)).sum()) >= n


def kind_of_texts(counts: ValueCounts) -> Kind:
    """Categories repeat. What does not is an identifier, or text if it is made of words."""
    n_cells, n_distinct = counts.n_cells, len(counts)
    if n_cells >= 10 and n_distinct >= 0.95 * n_cells:
        return "text" if counts.matches(rf"\s|{_UNSPACED}").mean() > 0.2 else "id"
    if n_distinct <= 30:
        # Sentences that one row has, among stock phrases, are people's own notes.
        has_notes = counts.matches(_SENTENCE)[counts.rows == 1].sum() >= 3
        return "text" if has_notes and _common_share(counts) > 0.8 else "categorical"
    n_alone = int((counts.rows == 1).sum())
    if n_alone > 0.4 * n_cells:
        return "text"
    if _common_share(counts) < 0.5:  # Messages that were sent twice, but not codes or names.
        return "text" if counts.matches(_SENTENCE).mean() > 0.5 else "categorical"
    # Such as job titles, where the words of a rare one say what it is like.
    has_tail = n_alone >= 0.1 * n_distinct
    return "text" if has_tail and counts.matches(_PHRASE).mean() > 0.5 else "categorical"


def is_free_text(counts: ValueCounts) -> bool:
    """Whether text has too few common values to be of use without its words."""
    return _common_share(counts) < 0.25


def _common_share(counts: ValueCounts) -> float:
    return int(counts.rows[counts.rows >= MIN_COMMON_ROWS].sum()) / max(counts.n_cells, 1)
