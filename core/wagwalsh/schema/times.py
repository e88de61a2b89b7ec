"""Clock times and durations as people write them, in seconds."""

import math
import re
from decimal import Decimal

DURATION = "s"
"""The unit of a column of durations, which may also be sent as a number of seconds."""
LAP_TIME = "m:ss"
"""The unit of durations in which `59:30` is minutes and seconds, as it is beside `1:02:03`."""
DAY_SECONDS = 86_400

_AMOUNT = r"\d{1,12}(?:[.,]\d{1,9})?"
_CLOCK = re.compile(
    r"(?P<sign>-?)(?:(?P<days>\d{1,9}) ?d(?:ays?)?,? \+?)?"
    r"(?P<first>\d{1,9})[:h](?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d{1,9})?"
    # A zone is ignored. It needs the seconds, since `09:00-12:00` is a span.
    r"(?: ?(?:z|utc|gmt|uhr|h|hrs)|(?(third)[-+](?:0\d|1[0-4]):?[034][05]))?",
    re.ASCII,
)
_HALF_DAY = re.compile(
    r"(0?\d|1[0-2])(?:[:.]([0-5]\d)(?::([0-5]\d(?:\.\d{1,9})?))?)? ?([ap])\.? ?m\.?", re.ASCII
)
_ISO = re.compile(
    rf"p(?:({_AMOUNT})w)?(?:({_AMOUNT})d)?"
    rf"(?:t(?:({_AMOUNT})h)?(?:({_AMOUNT})m)?(?:({_AMOUNT})s)?)?",
    re.ASCII,
)
_UNITS = ["w|wks?|weeks?", "d|days?", "h|hrs?|hours?", "m|mins?|minutes?", "s|secs?|seconds?", "ms"]
_WORDED = re.compile("".join(rf"(?:({_AMOUNT}) ?(?:{unit}),? ?)?" for unit in _UNITS), re.ASCII)
_SECONDS = [*map(Decimal, ["604800", "86400", "3600", "60", "1", "0.001"])]
# These could be metres or millions, a code such as `3D`, or a count with its thousands marked.
_NO_TIME = re.compile(r"[\d.,]+(?: m|[A-Z]| [MSW])|.*\d,\d{3}(?!\d).*")


def read_time(text: str, unit: str | None = DURATION) -> float:
    """Cleaned text as seconds, or NaN if it is no time in this unit. None is the time of day."""
    if len(text) > 64:
        return math.nan
    lowered = text.lower()
    if found := _CLOCK.fullmatch(lowered):
        if found["fraction"] and not found["third"] and unit != LAP_TIME:
            return math.nan  # `13:45.5` is minutes, where `13:45` would be hours.
        seconds = _clock_seconds(found, unit == LAP_TIME)
        is_span = found["sign"] or found["days"] or seconds > DAY_SECONDS
        return math.nan if is_span and not unit else seconds
    if not unit:
        if not (found := _HALF_DAY.fullmatch(lowered)):
            return math.nan
        hour = int(found[1]) % 12 + 12 * (found[4] == "p")
        return hour * 3600 + int(found[2] or 0) * 60 + float(found[3] or 0)
    unsigned = lowered.removeprefix("-")
    found = _ISO.fullmatch(unsigned) or _WORDED.fullmatch(unsigned)
    if not found or not any(found.groups()) or _NO_TIME.fullmatch(text):
        return math.nan
    amounts = (Decimal((amount or "0").replace(",", ".")) for amount in found.groups())
    total = float(sum(amount * size for amount, size in zip(amounts, _SECONDS, strict=False)))
    return total if unsigned == lowered else -total


def is_time(text: str) -> bool:
    """Whether cleaned text is a time of day or a duration."""
    return not (math.isnan(read_time(text, LAP_TIME)) and math.isnan(read_time(text, None)))


def _clock_seconds(found: re.Match[str], in_minutes: bool) -> float:
    seconds = int(found["first"]) * 60 + int(found["second"])
    if found["third"] or not in_minutes:
        seconds = seconds * 60 + int(found["third"] or 0)
    exact = seconds + Decimal(found["fraction"].replace(",", ".")) if found["fraction"] else seconds
    if found["days"]:  # In Python's and pandas' `-1 days +23:00:00`, only the days are negative.
        return float(int(found["sign"] + found["days"]) * DAY_SECONDS + exact)
    return float(-exact if found["sign"] else exact)


def show_time(seconds: float) -> str:
    """As `13:45:20`. The hours of a duration run past 24."""
    minutes, microseconds = divmod(round(min(abs(seconds), 1e15) * 1e6), 60_000_000)
    last = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' if seconds < 0 else ''}{minutes // 60:02d}:{minutes % 60:02d}:{last}"
