"""The model file: safetensors arrays under one JSON header, checksummed. Nothing in it is run.

docs/reference/model-file.md describes the layout. FORMAT rises when an earlier release could not
predict correctly from a file. Files of every earlier format still load.
"""

from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

import numpy as np
import orjson
import safetensors.numpy
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError

from wagwalsh.common.arrays import Arrays
from wagwalsh.errors import ModelFileError
from wagwalsh.features.parts import Part
from wagwalsh.model.info import ModelInfo
from wagwalsh.schema.columns import Schema

FORMAT = 2
# One key only: safetensors writes several in a random order, and one seed must give one file.
HEADER_KEY = "wagwalsh"
# The checksum covers every byte of the file, with its own digits read as these.
BLANK_CHECKSUM = "0" * 64


class _Seal(BaseModel):
    model_config = ConfigDict(strict=True)

    sha256: str = Field(pattern="^[0-9a-f]{64}$")
    format: int = Field(ge=1)


class _Header(_Seal):
    model_config = ConfigDict(extra="forbid", strict=False)

    info: ModelInfo
    rows: Schema
    parts: list[Part] = []


class Contents(NamedTuple):
    info: ModelInfo
    schema: Schema
    parts: Sequence[Part]
    arrays: Arrays


def pack(contents: Contents) -> bytes:
    """The bytes of a model's file."""
    info, schema, parts, _ = contents
    header = _Header(sha256=BLANK_CHECKSUM, format=FORMAT, info=info, rows=schema, parts=[*parts])
    arrays = {name: np.asarray(array, order="C") for name, array in contents.arrays.items()}
    blank = safetensors.numpy.save(arrays, {HEADER_KEY: header.model_dump_json()})
    return blank.replace(BLANK_CHECKSUM.encode(), sha256(blank).hexdigest().encode(), 1)


def unpack(data: bytes) -> Contents:
    """Raises ModelFileError unless the checksum and the header are sound."""
    header = _read_header(data)
    try:
        arrays = safetensors.numpy.load(data)
    except (SafetensorError, KeyError, ValueError) as error:  # KeyError: a type that NumPy lacks
        raise ModelFileError(f"The model file's arrays cannot be read: {error}.") from None
    return Contents(header.info, header.rows, header.parts, arrays)


def _read_header(data: bytes) -> _Header:
    # safetensors reads metadata only from a path. It is JSON, after its own length in 8 bytes.
    try:
        text = orjson.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"][
            HEADER_KEY
        ]
        seal = _Seal.model_validate_json(text)
    except (ValueError, KeyError, TypeError):
        raise ModelFileError(
            "This is not a wagwalsh model file, or it is cut short or damaged: "
            "its header cannot be read."
        ) from None
    blank = data.replace(seal.sha256.encode(), BLANK_CHECKSUM.encode(), 1)
    if sha256(blank).hexdigest() != seal.sha256:
        raise ModelFileError(
            "The model file is cut short or damaged: it does not match its checksum. "
            "Download or copy it again."
        )
    if seal.format > FORMAT:
        raise ModelFileError(
            f"The model file has format {seal.format}, and this version of wagwalsh reads up to "
            f"format {FORMAT}. Upgrade wagwalsh to load it."
        )
    try:
        header = _Header.model_validate_json(text)
        orjson.loads(text)  # which, unlike pydantic, refuses NaN and infinity wherever they are
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))[:200]
        raise ModelFileError(
            f"The model file's header is wrong at {place}: {fault['msg']}."
        ) from None
    except orjson.JSONDecodeError:
        raise ModelFileError("The model file's header holds a number that is not finite.") from None
    return header
