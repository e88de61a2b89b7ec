"""Numbers that are written with their unit: `50 kg`, `$5`, `USD 5` or `12%`."""

import re
from functools import lru_cache

from wagwalsh.schema.numerals import CURRENCIES, narrowed

# ISO 4217, but for words that number things: `ALL 5`, `CUP 2`, `TOP 10`.
_CODES = """
    AED AFN AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
    CAD CDF CHF CLP CNY COP CRC CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD GBP GEL GHS GMD GNF GTQ
    GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KRW KWD KYD KZT LAK
    LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK NPR
    NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RMB RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SLE SOS SRD
    SYP SZL THB TJS TMT TND TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD XOF XPF YER
    ZAR ZMW BTC ETH
"""
_SIGN = rf"[A-Z]{{0,2}}\$|[{CURRENCIES}]"
_WITH_UNIT = re.compile(
    rf"(?P<open>[-+(]?) ?(?:(?P<before>{_SIGN}|[A-Za-z]{{3}}|Rs\.?|Rp|RM|kr\.?) ?)?"
    r"(?P<number>[-+(]?[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?(?:[eE][-+]?[0-9]{1,4})?[-)]?)(?P<gap> ?)"
    rf"(?P<after>%|{_SIGN}|° ?[CF]?|[^\W\d_]{{1,12}}(?:/[^\W\d_]{{1,6}})?[23]?)?(?P<close>\)?)"
)
_PREFIXES = {*_CODES.split(), "RS", "RP", "RM", "KR"}
_ORDINALS = ("st", "nd", "rd", "th")
_MULTIPLIER = re.compile(
    r"k|m|mn|mio|b|bn|(?:thousand|million|billion|lakh|crore)s?", re.IGNORECASE
)
# Units that only their case tells from another, which is what any careless spelling means.
_CASED = re.compile(
    r"(?:M(?i:wh?|va?|a|j|nm?|ev|bq|sv|gy|Ω|ohms?)|M(?:g|bars?|mol)|P[WJ]"  # Mega and peta.
    r"|m(?:Hz|Pa|T)|pA|Mm|[mµμunp]?M|[mµμun]S|Cal"  # Molar, siemens, food calories.
    r"|[KMGT]i?b|[kKMGT]Bps)(?=$|[/23²³])"  # Bits, and bytes a second.
)


def split_unit(text: str) -> tuple[str, str | None]:
    """Cleaned text without its unit, and the unit. A percent sign stays, to scale the number."""
    found = _WITH_UNIT.fullmatch(narrowed(text)) if len(text) <= 400 else None
    if not found or bool(found["before"]) == bool(found["after"]):
        return text, None
    unit, number = found["before"] or found["after"], found["number"]
    if unit[0].isalpha() and not unit.endswith("$"):
        if found["before"]:
            is_serial = f"{unit}-" in text and number[1:].isdigit()  # As in `CAD-17`.
            is_label = is_serial or unit.rstrip(".").upper() not in _PREFIXES
        else:  # As in `4th`, `4G`, `12A`, `5-star` or `1. Low`.
            is_capital = not found["gap"] and re.fullmatch("[A-Z][23]?", unit)
            is_listed = not number[-1].isdigit() and not (found["gap"] and is_currency(unit))
            is_label = bool(is_capital) or is_listed or unit.lower() in _ORDINALS
        if is_label or re.match("0[0-9]", number):
            return text, None
    return found["open"] + number + "%" * (unit == "%") + found["close"], unit


@lru_cache(maxsize=1024)
def unit_key(unit: str) -> str:
    """What two spellings of one unit share. Words may be plural (`years`), but `ms` is not `m`."""
    key = unit.lower().replace(" ", "").rstrip(".")
    key = key.removesuffix("s") if len(key) > 3 else key
    return key + case_mark(unit)


def case_mark(unit: str) -> str:
    """What sets `MW` apart from `mW` once both are in lower case. `gb` and `GB` need nothing."""
    return "^" if _CASED.match(unit) else ""


def is_sign(unit: str) -> bool:
    """Whether this is a currency or percent sign."""
    return unit[-1] in CURRENCIES + "%"


def is_currency(unit: str) -> bool:
    return unit[-1] in CURRENCIES or unit.rstrip(".").upper() in _PREFIXES


def could_multiply(unit: str) -> bool:
    """Whether a suffix may be a multiplier: beside `1.2k`, a plain `900` does not mean 900k."""
    return _MULTIPLIER.fullmatch(unit) is not None
