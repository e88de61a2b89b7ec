"""Dates as people write them, as days since 1970 in UTC. A time with no zone counts as UTC."""

import datetime as dt
import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Doubles
from wagwalsh.schema.cells import OtherConvention, Unreadable
from wagwalsh.schema.numerals import NO_CANDIDATES, Candidates

DateOrder = Literal["day_first", "month_first", "year_first"]

FIRST_YEAR = 1940
"""Where two-digit years start if a column's own years say nothing, as in models of format 1."""

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_NAIVE_EPOCH = _EPOCH.replace(tzinfo=None)
_MAX_LENGTH = 64
_DAY = dt.timedelta(days=1)
_SERIAL_OF_EPOCH = 25569
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {"sept": 9} | {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelling in (name, name[:3])
}

_PLAIN_ISO_DATES = re.compile(r"(?:[0-9]{4}-[0-9]{2}-[0-9]{2},)*+")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d.*)?|(?:19|20)\d{6}(?:T\d{4}.*)?", re.ASCII)
_TIME = re.compile(
    r"(?:,? (?:at )?|t)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?:z|utc|gmt)?"
    r"(?: ?(?P<zone>[-+]\d\d)(?::?(?P<zone_minute>\d\d))?)?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_YEAR_FIRST = re.compile(r"(\d{4})([-/.]) ?(\d\d?)\2 ?(\d\d?)")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4})")
# With points, each part needs two digits, since `1.2.24` is more likely a version number.
_SHORT_YEAR = re.compile(r"(\d\d?)([-/])(\d\d?)\2(\d\d)|(\d\d)(\.)(\d\d)\.(\d\d)")
_DAY_NUMBER = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH_NAME = r"(?P<month>[a-z]{3,9})\.?"
_UNAMBIGUOUS = [
    re.compile(rf"{_DAY_NUMBER}[-/ ]?{_MONTH_NAME}[-/, ]*(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"{_MONTH_NAME}[-/ ]{_DAY_NUMBER}[-/, ]+(?P<year>\d{{4}}|\d\d)"),
    re.compile(rf"(?P<year>\d{{4}})[-/ ]{_MONTH_NAME}[-/ ]{_DAY_NUMBER}"),
    re.compile(r"(?P<year>\d{4})年(?P<month>\d\d?)月(?P<day>\d\d?)日"),
    re.compile(rf"{_MONTH_NAME}[-/, ]+(?P<year>\d{{4}})"),
    re.compile(r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d)"),
    # As pandas saves `20240131` from a column with gaps.
    re.compile(r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)\.0"),
]


def date_candidates(
    text: str, year_first: bool = False, first_year: int = FIRST_YEAR
) -> Candidates:
    """Parse cleaned text both ways: (day first, month first).

    The options concern only two-digit years, as in `24-01-31`, which count from `first_year`.
    """
    if not 6 <= len(text) <= _MAX_LENGTH:
        return NO_CANDIDATES
    if (days := iso_days(text)) is not None:
        return days, days

    text = _WEEKDAY.sub("", text.lower())
    time = _TIME.search(text)
    date = text[: time.start()] if time else text
    to_days = partial(_days, time=time, first_year=first_year)
    if found := _YEAR_FIRST.fullmatch(date):
        days = to_days(found[1], found[3], found[4])
        return days, days
    if found := _YEAR_LAST.fullmatch(date) or _SHORT_YEAR.fullmatch(date):
        first, _, second, last = filter(None, found.groups())
        if year_first and len(last) == 2:
            days = to_days(first, second, last)
            return days, days
        return to_days(last, second, first), to_days(last, first, second)
    for form in _UNAMBIGUOUS:
        if found := form.fullmatch(date):
            days = to_days(found["year"], found["month"], found.groupdict().get("day", "1"))
            return days, days
    return NO_CANDIDATES


def iso_days(text: str) -> float | None:
    """None unless this is a date in ISO 8601, which has only one meaning."""
    if len(text) > _MAX_LENGTH or not _ISO.fullmatch(text):
        return None
    try:
        moment = dt.datetime.fromisoformat(text)
    except ValueError:
        return None
    return (moment - (_EPOCH if moment.tzinfo else _NAIVE_EPOCH)) / _DAY


def plain_iso_days(cells: Sequence[Any]) -> Doubles | None:
    """`iso_days` for a whole column at once. None unless every cell is like `2024-03-31`."""
    try:
        text = ",".join([*cells, ""])
        is_plain = len(text) == 11 * len(cells) and _PLAIN_ISO_DATES.fullmatch(text)
        return typed_days(np.array(cells, "datetime64[D]")) if is_plain else None
    except (TypeError, ValueError):  # A cell is not text, or there is no such day.
        return None


def typed_days(moments: NDArray[np.datetime64]) -> Doubles | None:
    """`iso_days` for an array, with NaN for NaT. None if a year is not from 1 to 9999."""
    dates = moments.astype("datetime64[D]")
    if ((dates < np.datetime64(dt.date.min)) | (dates > np.datetime64(dt.date.max))).any():
        return None
    since_epoch = moments.astype("datetime64[us]") - np.datetime64(_NAIVE_EPOCH)
    days: Doubles = since_epoch / np.timedelta64(_DAY)
    return days


def _days(year: str, month: str, day: str, time: re.Match[str] | None, first_year: int) -> float:
    full_year = int(year) if len(year) == 4 else first_year + (int(year) - first_year) % 100
    try:
        moment = dt.datetime(full_year, _MONTHS.get(month) or int(month), int(day))
        since_epoch = moment.replace(tzinfo=dt.UTC) - _EPOCH
        return (since_epoch + _time_of_day(time) if time else since_epoch) / _DAY
    except ValueError:
        return math.nan


def _time_of_day(time: re.Match[str]) -> dt.timedelta:
    hour, minute = int(time["hour"]), int(time["minute"])
    second = float((time["second"] or "0").replace(",", "."))
    if hour > (12 if time["half"] else 24) or minute > 59 or second >= 61:
        raise ValueError("no such time of day")
    if time["half"]:
        hour = hour % 12 + 12 * time["half"].startswith("p")
    if time["zone"]:
        hour -= int(time["zone"])
        minute -= int(time["zone"][0] + (time["zone_minute"] or "0"))
    return dt.timedelta(hours=hour, minutes=minute, seconds=second)


def serial_days(text: str) -> float:
    """Read a spreadsheet's day number, from 1927 on. Smaller numbers are more likely years."""
    if re.fullmatch(r"[1-7]\d{4}(?:[.,]\d+)?", text):
        return float(text.replace(",", ".")) - _SERIAL_OF_EPOCH
    return math.nan


def has_short_year(text: str) -> bool:
    return _SHORT_YEAR.fullmatch(text.split(" ")[0]) is not None


def first_year_around(first: int, last: int) -> int:
    """The first of 100 years that hold these, with more room after them than before."""
    return max(first - (99 - (last - first)) // 3, 1) if last - first < 100 else FIRST_YEAR


def read_date(
    text: str,
    order: DateOrder | None,
    serial: bool = False,
    first_year: int = FIRST_YEAR,
    either_order: bool = False,
) -> float:
    """Read cleaned text in this order. `either_order` also takes what only the other one fits."""
    day_first, month_first = date_candidates(text, order == "year_first", first_year)
    if math.isnan(day_first) and math.isnan(month_first):
        if serial and not math.isnan(days := serial_days(text)):
            return days
        raise Unreadable("is not a date; write it like 2024-01-31")
    if day_first == month_first:
        return day_first
    own, other = (month_first, day_first) if order == "month_first" else (day_first, month_first)
    if order in ("day_first", "month_first"):
        if math.isnan(own) and not either_order:
            raise OtherConvention(
                f"is not a date with the {order.replace('_', ' ')}, as in training"
            )
        return other if math.isnan(own) else own
    meanings = {day_first, month_first}
    if has_short_year(text) and not either_order:
        meanings.add(date_candidates(text, True, first_year)[0])
    meant, *others = sorted(days for days in meanings if not math.isnan(days))
    if others:
        raise OtherConvention(f"could mean {iso_date(meant)} or {iso_date(others[0])}; write it so")
    return meant


def year_of(days: float) -> int:
    return int(iso_date(days)[:4])


def iso_date(days: float) -> str:
    """The date in ISO 8601, with the time only if it is not midnight."""
    seconds = min(max(round(days * 86400), -62135596800), 253402300799)  # Years 1 to 9999.
    moment = _EPOCH + dt.timedelta(seconds=seconds)
    return moment.isoformat().replace("+00:00", "Z").removesuffix("T00:00:00Z")
