"""Tensors on the wire: JSON lists, or raw little-endian bytes after the JSON header."""

import math
import struct
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from wagwalsh.errors import RowError
from wagwalsh.schema.column_reader import as_numbers
from wagwalsh_service.errors import shown
from wagwalsh_service.predictions.v2.schemas import Datatype, InputTensor

_NUMPY_TYPES = {
    name: np.dtype(name.lower().replace("fp", "float")).newbyteorder("<")
    for name in get_args(Datatype)
    if name != "BYTES"
}
_LENGTH = struct.Struct("<I")


def read_tensors(inputs: list[InputTensor], raw: memoryview) -> dict[str, NDArray[Any]]:
    """Give each input as an array of its shape. `raw` holds the binary ones, in order."""
    arrays: dict[str, NDArray[Any]] = {}
    offset = 0
    for tensor in inputs:
        if tensor.name in arrays:
            raise RowError(f"Two inputs are named {shown(tensor.name)}. Send each column once.")
        size = tensor.parameters.binary_data_size if tensor.parameters else None
        if (size is None) == (tensor.data is None):
            raise RowError(
                f"Input {shown(tensor.name)} needs either data or a binary_data_size, not both."
            )
        if size is None:
            flat = _from_json(tensor)
        else:
            if offset + size > len(raw):
                raise RowError(
                    f"Input {shown(tensor.name)} declares {size} bytes, but "
                    f"{len(raw) - offset} are left after the JSON, whose length is given by the "
                    "header Inference-Header-Content-Length."
                )
            flat = _from_bytes(tensor, raw[offset : offset + size])
            offset += size
        if len(flat) != math.prod(tensor.shape):
            raise RowError(
                f"Input {shown(tensor.name)} has the shape {tensor.shape}, which holds "
                f"{math.prod(tensor.shape)} values, but {len(flat)} were sent."
            )
        arrays[tensor.name] = flat.reshape(tensor.shape)
    if offset != len(raw):
        raise RowError(f"The body ends with {len(raw) - offset} bytes that no input declares.")
    return arrays


def pack_text(text: str) -> bytes:
    """One element of a binary BYTES tensor: its length, then its UTF-8."""
    encoded = text.encode()
    return _LENGTH.pack(len(encoded)) + encoded


def _from_json(tensor: InputTensor) -> NDArray[Any]:
    cells = tensor.data
    if not isinstance(cells, list):
        raise RowError(f"The data of input {shown(tensor.name)} must be a list.")
    if cells and isinstance(cells[0], list) and len(tensor.shape) == 2:
        cells = _flatten(tensor, cells)
    if tensor.datatype.startswith("FP") and (numbers := as_numbers(cells)) is not None:
        return numbers
    # Left as they are for the decoder, which names the row and column of a bad cell.
    return np.fromiter(cells, dtype=object, count=len(cells))


def _flatten(tensor: InputTensor, rows: list[Any]) -> list[Any]:
    cells: list[Any] = []
    for number, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != tensor.shape[1]:
            raise RowError(
                f"Row {number} of input {shown(tensor.name)} is not a list of {tensor.shape[1]} "
                f"values, as the shape {tensor.shape} asks."
            )
        cells += row
    return cells


def _from_bytes(tensor: InputTensor, raw: memoryview) -> NDArray[Any]:
    if tensor.datatype == "BYTES":
        return np.fromiter(_unpack_texts(tensor.name, raw), dtype=object)
    dtype = _NUMPY_TYPES[tensor.datatype]
    if len(raw) % dtype.itemsize:
        raise RowError(
            f"Input {shown(tensor.name)} has {len(raw)} bytes, which is not a whole number of "
            f"{tensor.datatype} values."
        )
    # The JSON header leaves the bytes at any offset, and NumPy is slow on unaligned arrays.
    return np.require(np.frombuffer(raw, dtype), requirements="A")


def _unpack_texts(name: str, raw: memoryview) -> Iterator[str]:
    end = 0
    while end < len(raw):
        start = end + _LENGTH.size
        end = start + int.from_bytes(raw[end:start], "little")
        if end > len(raw):
            raise RowError(f"Input {shown(name)} ends in the middle of a BYTES element.")
        try:
            yield str(raw[start:end], "utf-8")
        except UnicodeDecodeError:
            raise RowError(f"Input {shown(name)} holds text that is not UTF-8.") from None
