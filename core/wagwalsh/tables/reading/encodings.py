"""Which encoding a text file has, and signs that it was misjudged."""

import re

import chardet

from wagwalsh.errors import TableError

WESTERN = "windows-1252"
_UNICODE = ["utf-8", "utf-8-sig"] + [
    f"utf-{bits}{order}" for bits in (16, 32) for order in ("", "-le", "-be")
]
_OTHERS = [f"windows-{number}" for number in (1250, 1251, 1253, 1254, 1255, 1256, 1257)]
_OTHERS += ["cp874", "cp932", "gb18030", "big5", "cp949"]
# A lone `£` or `Ñ` fits any alphabet, so another needs several letters and a lead in confidence.
_MIN_LETTERS, _CLEAR_LEAD, _DOUBTFUL_LEAD = 4, 0.04, 0.01

_TRAIL = f"[{bytes(range(128, 192)).decode(WESTERN, 'surrogateescape')}]"
_CLOSING = "[…”“»«\N{RIGHT SINGLE QUOTATION MARK}\xa0]"  # These follow a word's last letter.
GARBLED = re.compile(
    f"Â{_TRAIL}|Ã(?!(?<=[A-Z]{{2}}.){_CLOSING}(?![A-Za-z])){_TRAIL}"
    f"|[á-ï](?!\xa0|{_CLOSING}{{2}}){_TRAIL}{{2}}|(?:[Ä-ß](?!{_CLOSING}){_TRAIL}){{2}}|[À-ÿ]{{5}}"
)
"""What Windows-1252 makes of UTF-8 (`ZÃ¼rich`) or of another alphabet."""
# A sign inside a word may be another code page's letter (`Bia³ystok`), or itself (`cm³a`).
_SIGN_IN_WORD = re.compile("[a-z]{2}[³¹¥¤¨¶Ÿ†‡ƒ][a-z]")


def detect_encoding(sample: bytes) -> tuple[str, bool]:
    """The likeliest encoding, and whether it is in doubt."""
    if b"\0" not in sample:  # Digits and English words would drown the other cells' evidence.
        cells = (cell for cell in re.split(rb"[\r\n\t,;]", sample) if not cell.isascii())
        sample = b" ".join(dict.fromkeys(cells))
    found = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=[*_UNICODE, WESTERN, *_OTHERS],
        max_bytes=len(sample) + 1,
    )
    if found[0]["encoding"] is None:
        raise TableError(
            f"The file is not a table: it holds binary data ({found[0]['mime_type']}). Use "
            "CSV, a workbook, Parquet, JSON or ARFF. If it is text, set `encoding`."
        )
    if (best := found[0]["encoding"].lower()) in _UNICODE:
        return best, False
    confidence = {str(each["encoding"]).lower(): each["confidence"] for each in found}
    lead = confidence[best] - confidence.get(WESTERN, 0)
    is_clear = lead >= _CLEAR_LEAD and sum(byte > 127 for byte in set(sample)) >= _MIN_LETTERS
    is_odd = _SIGN_IN_WORD.search(sample.decode(WESTERN, "ignore")) is not None
    return best if is_clear else WESTERN, lead >= _DOUBTFUL_LEAD or is_odd
