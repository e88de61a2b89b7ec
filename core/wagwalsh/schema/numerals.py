"""Numbers as people write them, under either decimal mark."""

import math
import re
import unicodedata
from typing import Literal

from wagwalsh.schema.cells import OtherConvention, Unreadable

NumberStyle = Literal["1234.5", "1,234.5", "1234,5", "1.234,5"]
Candidates = tuple[float, float]
"""A cell's value under each of two conventions, with NaN where the text does not fit one."""

NO_CANDIDATES: Candidates = (math.nan, math.nan)
CURRENCIES = "$¢€£¥₹₩₽₺₪฿₫₴₦₱₡₲₵₸₭₮₼₾₿৳"

_DECORATED = re.compile(
    rf"(?P<before>[-+]?) ?(?:[{CURRENCIES}] ?(?P<inside>[-+]?))?"
    r"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][-+]?[0-9]{1,4})?"
    rf"(?P<after>-?) ?(?P<unit>[%{CURRENCIES}]?)"
)
# Groups of two are the Indian lakh and crore.
_POINT = re.compile(
    r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[,' ][0-9]{3})+|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3})(?:\.[0-9]*)?"
)
_COMMA = re.compile(r"(?:[0-9]*|[1-9][0-9]{0,2}(?:[.' ][0-9]{3})+)(?:,[0-9]+)?")
_TYPOGRAPHY = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_AS_POINT = str.maketrans("", "", ",' ")
_AS_COMMA = str.maketrans(",", ".", ".' ")
_MAX_LENGTH = 400


def number_candidates(text: str) -> Candidates:
    """Parse cleaned text both ways: (with a decimal point, with a decimal comma).

    `12` gives (12, 12), `1,5` gives (NaN, 1.5) and the ambiguous `1,234` gives (1234, 1.234).
    """
    if len(text) > _MAX_LENGTH:
        return NO_CANDIDATES
    text = narrowed(text)
    bracketed = text.startswith("(") and text.endswith(")")
    found = _DECORATED.fullmatch(text[1:-1] if bracketed else text)
    if not found or not found["digits"].strip(".,' "):
        return NO_CANDIDATES
    sign = found["before"] + (found["inside"] or "") + found["after"] + "-" * bracketed
    if len(sign) > 1:
        return NO_CANDIDATES
    exponent = int((found["exponent"] or "e0")[1:]) - 2 * (found["unit"] == "%")

    def read(form: re.Pattern[str], marks: dict[int, int | None]) -> float:
        if not form.fullmatch(found["digits"]):
            return math.nan
        value = float(f"{sign}{found['digits'].translate(marks)}e{exponent}")
        return value if math.isfinite(value) else math.nan

    point = read(_POINT, _AS_POINT)
    # Before an exponent, a point is never a thousands separator.
    return point, math.nan if found["exponent"] and "." in text else read(_COMMA, _AS_COMMA)


def narrowed(text: str) -> str:
    """With plain digits and signs for full-width and typeset ones. A superscript stays."""
    if text.isascii():
        return text
    narrow = (unicodedata.normalize("NFKC", c) if "\uff00" < c < "\uffef" else c for c in text)
    return "".join(narrow).translate(_TYPOGRAPHY)


def decimal_mark(style: NumberStyle) -> str:
    return style[-2]


def read_number(text: str, style: NumberStyle, either_mark: bool = False) -> float:
    """Read cleaned text in this style. `either_mark` also takes what only the other style fits."""
    point, comma = number_candidates(text)
    if math.isnan(point) and math.isnan(comma):
        raise Unreadable("is not a finite number")
    if point == comma:
        return point
    own, other = (comma, point) if decimal_mark(style) == "," else (point, comma)
    # A mark that the style gives no meaning is read if it can have only one, as in `2,5`.
    has_meaning = any(mark in style for mark in ".," if mark in narrowed(text))
    if math.isnan(own) and has_meaning and not either_mark:
        raise OtherConvention(f"is not written as in training, like {style}")
    if math.isnan(own) or math.isnan(other):
        return other if math.isnan(own) else own
    if not has_meaning:
        raise OtherConvention(
            f"could mean {point:g} or {comma:g}; send it as a number, not as text"
        )
    return own
