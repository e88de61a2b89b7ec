"""Predictions from a server for any number of rows, sent in batches that are within its limits."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from itertools import chain
from typing import Any, NamedTuple, TypeVar
from warnings import warn

import numpy as np
import orjson
from numpy.typing import NDArray

from wagwalsh.client.api import Api
from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.json_objects import Json
from wagwalsh.common.notices import Notice
from wagwalsh.errors import RowError, RowWarning, ServerError
from wagwalsh.model.model import Frame
from wagwalsh.model.scored_columns import scored_frame
from wagwalsh.schema.cells import LISTS, Cells, Unreadable, cell_text
from wagwalsh.schema.frames import check_frame, collected, frame_columns, is_frame
from wagwalsh.schema.labels import typed_labels, unequal_labels
from wagwalsh.schema.row_warnings import RowWarnings

# A batch of this size is answered on one of the server's threads, and needs no child process.
BATCH_CELLS, BATCH_ROWS = 400_000, 20_000
HEADER_LENGTH = "Inference-Header-Content-Length"
_ROW = re.compile(r"(\d+) \(counting from 0\)")
_JSON = {"Content-Type": "application/json"}
_OUTPUTS = (
    {"name": "label"},
    {"name": "warnings"},
    {"name": "probabilities", "parameters": {"binary_data": True}},
)

Part = TypeVar("Part")


class Scores(NamedTuple):
    """The answers to some rows."""

    parameters: Json
    labels: list[str]
    probabilities: Doubles
    warnings: list[str]
    """Each row's, as JSON."""


def predict_rows(api: Api, ref: str, rows: Any, options: Json) -> list[Json]:
    if is_frame(rows):
        columns = _columns(rows)
        fixed, key = {"columns": list(columns)}, "data"
        rows = list(zip(*map(_as_list, columns.values()), strict=True))
    elif isinstance(rows, Mapping):
        raise RowError("Expected a list of rows, but got one dict. Put it in a list.")
    else:
        fixed, key, rows = {}, "rows", list(rows)

    def ask(batch: slice) -> tuple[str, list[Json]]:
        body = _json(fixed | options | {key: rows[batch]})
        reply = api.call("POST", "models", ref, "predict", content=body, headers=_JSON)
        return reply["model_id"], reply["predictions"]

    width = len(rows[0]) if rows and hasattr(rows[0], "__len__") else 1
    return [answer for part in _in_batches(ask, len(rows), width) for answer in part]


def predict_frame(api: Api, ref: str, frame: Frame, options: Json) -> Frame:
    """By the Open Inference Protocol, in which numbers travel as binary tensors."""
    check_frame(frame)
    columns = _columns(rows := collected(frame))
    n_rows = max(map(len, columns.values()), default=0)
    while len(columns) < 2:  # A lone tensor would be taken for a matrix, whatever its name.
        columns["_" * (1 + sum(map(len, columns)))] = [None] * n_rows

    def ask(batch: slice) -> tuple[str, Scores]:
        inputs, raws = zip(*(_tensor(name, columns[name][batch]) for name in columns), strict=True)
        header = _json({"inputs": inputs, "outputs": _OUTPUTS, "parameters": options})
        body, headers = b"".join([header, *raws]), {HEADER_LENGTH: str(len(header))}
        reply = api.request(
            "POST", "models", ref, "infer", version="v2", content=body, headers=headers
        )
        split = int(reply.headers[HEADER_LENGTH])
        answer = orjson.loads(memoryview(reply.content)[:split])
        labels, warnings, described = answer["outputs"]
        probabilities = np.frombuffer(reply.content, "<f8", offset=split).reshape(
            described["shape"]
        )
        scores = Scores(answer["parameters"], labels["data"], probabilities, warnings["data"])
        return answer["model_version"], scores

    parts = _in_batches(ask, n_rows, len(columns))
    stated = parts[0].parameters
    classes, label_type = json.loads(stated["classes"]), stated.get("label_type")
    if message := unequal_labels(rows, stated["target"], classes, label_type):
        warn(message, RowWarning, stacklevel=3)
    return _scored_frame(frame, classes, typed_labels(classes, label_type), parts)


def _scored_frame(
    like: Frame, classes: list[str], typed: NDArray[Any], parts: list[Scores]
) -> Frame:
    _, labels = _encoded(classes, (part.labels for part in parts))
    texts, codes = _encoded(["[]"], (part.warnings for part in parts))
    warnings = RowWarnings([[Notice(**each) for each in json.loads(text)] for text in texts], codes)
    probabilities = np.concatenate([part.probabilities for part in parts])
    scored: Frame = scored_frame(like, classes, typed, labels, probabilities, warnings)
    return scored


def _encoded(first: list[str], parts: Iterable[list[str]]) -> tuple[list[str], Indices]:
    """The distinct texts, starting with `first`, and each row's place among them."""
    texts = list(chain.from_iterable(parts))
    places = {text: place for place, text in enumerate(dict.fromkeys(first + texts))}
    return list(places), np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))


def _in_batches(ask: Callable[[slice], tuple[str, Part]], n_rows: int, width: int) -> list[Part]:
    """All the answers of one model: if an alias moves on the way, every row is sent again."""
    step = max(1, min(BATCH_ROWS, BATCH_CELLS // max(1, width)))
    start, model_id, parts = 0, "", list[Part]()
    while start < n_rows or not parts:
        try:
            answered_by, part = ask(slice(start, start + step))
        except ServerError as error:
            if error.status == 413 and (step := min(step, n_rows - start) // 2):
                continue
            if start and (row := _ROW.search(str(error))):
                error.replace(row[0], row[0].replace(row[1], str(start + int(row[1])), 1))
            raise
        if parts and answered_by != model_id:
            start, parts = 0, []
            continue
        start, model_id = start + step, answered_by
        parts.append(part)
    return parts


def _columns(frame: Any) -> dict[str, Cells]:
    """All of them, and a named index, since an alias may record an id that is not an input."""
    columns: dict[str, Cells] = {}
    for column in frame_columns(frame, with_index=True):
        if column.name in columns:
            raise RowError(f"The frame has more than one column named {column.name!r}.")
        columns[column.name] = column.cells()
    return columns


def _as_list(cells: Cells) -> Cells:
    """`tolist` would turn a float32 0.1 into 0.10000000149, which is another category."""
    return cells.tolist() if isinstance(cells, np.ndarray) and cells.dtype != np.float32 else cells


def _tensor(name: str, cells: Cells) -> tuple[Json, bytes]:
    tensor = {"name": name, "shape": [len(cells)]}
    if not isinstance(cells, np.ndarray) or cells.itemsize > 8:
        return tensor | {"datatype": "BYTES", "data": list(cells)}, b""
    datatype = cells.dtype.name.replace("float", "fp").upper()
    raw = cells.astype(cells.dtype.newbyteorder("<"), copy=False).tobytes()
    return tensor | {"datatype": datatype, "parameters": {"binary_data_size": len(raw)}}, raw


def _json(body: Json) -> bytes:
    """NaN and Infinity go as they are. orjson would pass off an infinity as a missing value."""
    return json.dumps(body, default=_plain_cell, separators=(",", ":")).encode()


def _plain_cell(cell: Any) -> Any:
    """A cell that JSON has no type for, in a form that the server reads as the library would."""
    if isinstance(cell, LISTS):
        return (
            sorted(cell, key=str) if isinstance(cell, set | frozenset) else [*np.atleast_1d(cell)]
        )
    if isinstance(cell, Mapping):
        return dict(cell)
    try:
        text = cell_text(cell)
    except Unreadable:
        return {}  # The server refuses it if the model reads its column, and says where it is.
    # As text, a number would be read in the style of the training file.
    is_number = isinstance(cell, np.number | Decimal) and not isinstance(cell, np.timedelta64)
    if text and is_number:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    if isinstance(cell, np.bool_):
        return bool(cell)
    return None if text in ("", "NaT") else text
