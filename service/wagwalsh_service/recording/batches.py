"""What is recorded: batches of rows and their answers, as gzipped JSON Lines.

A batch is two lines. The first is its `Answers`. The second has its rows as a body for `/predict`,
which most often is the very body that was sent, so that recording need not write the cells again.
Gzipped files can be joined end to end, so merging them parses nothing.
"""

import gzip
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
from pydantic_core import from_json

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.progress import Progress

Row = dict[str, Any]


class Answers(NamedTuple):
    at: float
    """Seconds since 1970."""
    model_id: str
    classes: list[str]
    labels: list[int]
    probabilities: list[list[float]]


class Batch(NamedTuple):
    """A request's rows and answers, on their way to the store."""

    data: bytes
    """From `write_batch`, or empty if the request could not be written out."""
    n_without_id: int
    is_packed: bool = False


def write_batch(
    body: bytes, model_id: str, classes: Sequence[str], labels: Indices, probabilities: Doubles
) -> bytes:
    """A batch that is answered now."""
    answers = time.time(), model_id, classes, labels, np.ascontiguousarray(probabilities)
    # In JSON a line break is only ever padding.
    one_line = body.removeprefix(b"\xef\xbb\xbf").replace(b"\n", b" ")
    return b"%b\n%b\n" % (orjson.dumps(answers, option=orjson.OPT_SERIALIZE_NUMPY), one_line)


def packed(batches: bytes) -> bytes:
    return gzip.compress(batches, compresslevel=1)


@dataclass(frozen=True)
class Recorded:
    """The batches of these files from `since` and before `until`, in seconds since 1970."""

    files: Sequence[Path]
    id_column: str
    since: float
    until: float

    def batches(self, progress: Progress, stage: str) -> Iterator[tuple[int, Answers, bytes]]:
        """Each one's first row's position among all, its answers, and a body for `read_rows`."""
        start = 0
        for done, file in enumerate(self.files):
            progress(stage, done, len(self.files))
            with gzip.open(file) as lines:
                for line, body in zip(lines, lines, strict=True):
                    answers = Answers(*orjson.loads(line))
                    if self.since <= answers.at < self.until:
                        yield start, answers, body
                        start += len(answers.labels)


def read_rows(body: bytes) -> list[Row]:
    try:
        request = from_json(body)  # It keeps long integers exact.
    except ValueError:
        request = orjson.loads(body)  # It allows deeper nesting, as it does in a request.
    if (columns := request.get("columns")) is None:
        return list(request["rows"])
    return [dict(zip(columns, cells, strict=True)) for cells in request["data"]]
