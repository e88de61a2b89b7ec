"""What a Parquet file's footer says of its pages. pyarrow aborts the process on a damaged entry.

The footer is a struct in Thrift's compact protocol. Only its integers and nesting are kept.
"""

import io
from typing import IO, Any, NamedTuple

from wagwalsh.errors import TableError

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _MAP, _STRUCT = range(1, 13)
_ROW_GROUPS, _COLUMNS, _COLUMN_METADATA = 4, 1, 3
_ENCODINGS, _N_VALUES, _UNCOMPRESSED_SIZE = 2, 5, 6


class Pages(NamedTuple):
    """Totals for one column, or for one leaf of a nested column."""

    n_values: int
    n_bytes: int
    encodings: set[int]


def column_pages(file: IO[bytes]) -> list[Pages]:
    try:
        file.seek(-8, io.SEEK_END)
        length, magic = int.from_bytes(file.read(4), "little"), file.read(4)
        if magic != b"PAR1":
            raise ValueError("no footer")
        file.seek(-8 - length, io.SEEK_END)
        footer = _read(io.BytesIO(file.read(length)), _STRUCT)
        groups = [[c[_COLUMN_METADATA] for c in group[_COLUMNS]] for group in footer[_ROW_GROUPS]]
        return [
            Pages(
                sum(abs(chunk[_N_VALUES]) for chunk in chunks),
                sum(abs(chunk[_UNCOMPRESSED_SIZE]) for chunk in chunks),
                {encoding for chunk in chunks for encoding in chunk[_ENCODINGS]},
            )
            for chunks in zip(*groups, strict=True)
        ]
    except (OSError, ValueError, LookupError, TypeError, OverflowError, RecursionError):
        raise TableError("The Parquet file is damaged or cut short: it has no footer.") from None


def _read(data: io.BytesIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(data)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _STRUCT:
        fields, number = {}, 0
        while head := data.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _read(data, _I16)
            fields[number] = None if head & 15 in (_TRUE, _FALSE) else _read(data, head & 15)
        return fields
    if kind in (_LIST, _SET):
        head = data.read(1)[0]
        return [_read(data, head & 15) for _ in range(_varint(data) if head >= 240 else head >> 4)]
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE, _BINARY):
        size = _varint(data) if kind == _BINARY else 8 if kind == _DOUBLE else 1
        if len(data.read(size)) == size:
            return None
    raise ValueError("not a Parquet footer")


def _varint(data: io.BytesIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = data.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("an integer that is too long")
