"""Options and size limits for reading a file."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from wagwalsh.errors import LimitError
from wagwalsh.schema.dates import DateOrder

Kind = Literal["numeric", "categorical", "date", "text", "id"]

MAX_MARKERS = 100
WHITESPACE = "whitespace"
_NAMED_SEPARATORS = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": WHITESPACE,
    " ": WHITESPACE,
}


def _known_separator(given: str) -> str:
    separator = _NAMED_SEPARATORS.get(given.lower(), given)
    if separator != WHITESPACE and (len(separator) != 1 or separator in "\r\n\0\"'\\"):
        raise ValueError(
            "must be one character other than a quote, backslash or line end, "
            "or comma, semicolon, tab, pipe or whitespace"
        )
    return separator


def _known_encoding(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise ValueError(f"{given!r} is not a known text encoding") from None
    return given


class ReadOptions(BaseModel):
    """Overrides for reading a file. Whatever is left out is worked out from the file."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    separator: Annotated[str, AfterValidator(_known_separator)] | None = Field(
        default=None,
        description="One character, or `comma`, `semicolon`, `tab`, `pipe` or `whitespace`.",
    )
    quote: Literal["double", "single", "none"] | None = Field(
        default=None, description="The quotation mark around cells that hold the separator."
    )
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = Field(
        default=None,
        description="The text encoding, such as `cp850`, in place of the one that is detected.",
    )
    header: bool | None = Field(
        default=None, description="Whether the table's first row holds the column names."
    )
    start_line: int | None = Field(
        default=None, ge=1, description="The line or sheet row where the table starts, from 1."
    )
    names: list[str] | None = Field(
        default=None, description="A name for every column, in order, in place of the file's own."
    )
    rename_duplicates: bool = Field(
        default=False, description="Number repeated column names (`a`, `a_2`) instead of refusing."
    )
    ragged: Literal["refuse", "skip", "pad"] = Field(
        default="refuse",
        description="What to do with a row of the wrong length. `pad` fills up short rows.",
    )
    sheet: str | None = Field(
        default=None, description="A workbook's sheet, by name or by position from 1."
    )
    missing: list[str] | None = Field(
        default=None,
        max_length=MAX_MARKERS,
        description="Cells that mean a missing value, such as `-999`. When given, only these and "
        "empty cells are missing among categories.",
    )
    decimal: Literal[".", ","] | None = Field(
        default=None, description="The decimal mark, which settles numbers such as `1,234`."
    )
    date_order: DateOrder | None = Field(
        default=None, description="Settles dates such as `01/02/2024`."
    )
    case_sensitive: bool = Field(
        default=False, description="Keep apart categories that differ only in letter case."
    )
    kinds: dict[str, Kind] = Field(
        default_factory=dict, description="The kinds of some columns, by column name."
    )


@dataclass(frozen=True)
class ReadLimits:
    """The largest table that is read. `max_bytes` also holds after decompression."""

    max_bytes: int = 2**30
    max_columns: int = 5000

    def check_bytes(self, n_bytes: float, what: str = "Unpacked, the file") -> None:
        if n_bytes > self.max_bytes:
            raise LimitError(
                f"{what} is larger than the limit of {self.max_bytes:,} bytes. "
                "Use fewer rows or columns."
            )

    def check_columns(self, width: int) -> None:
        if width > self.max_columns:
            raise LimitError(
                f"The table has {width:,} columns, more than the limit of {self.max_columns:,}."
            )
