"""A request to /v2/models/{name}/infer, from its bytes to those of its reply."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, get_args

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic_core import to_json

from wagwalsh.errors import RowError
from wagwalsh.model.model import Scored
from wagwalsh.schema.cells import Cells
from wagwalsh.schema.decoder import Decoded, request_row
from wagwalsh.schema.names import match_names
from wagwalsh_service.errors import shown
from wagwalsh_service.predictions.queries import Query, parse
from wagwalsh_service.predictions.v2.schemas import (
    InferenceParameters,
    InferenceRequest,
    OutputName,
)
from wagwalsh_service.predictions.v2.tensors import pack_text, read_tensors
from wagwalsh_service.recording.row_ids import count_without_id

HEADER_LENGTH = "inference-header-content-length"
ALL_OUTPUTS: tuple[OutputName, ...] = get_args(OutputName)
MAX_LISTED_COLUMNS = 20
_NO_PARAMETERS = InferenceParameters()


class TensorQuery(Query):
    def _parse(self, body: bytes) -> None:
        model = self._model
        split = _header_length(self._context.header_length, body)
        header = body[:split]
        self._check_parsable(header)
        # Only a BYTES tensor may hold an integer past 64 bits. One byte is far quicker to look for.
        self._request = parse(header, InferenceRequest, plain_numbers=b"Y" not in header)
        self._raw = memoryview(body)[split:]
        self._options = self._request.parameters or _NO_PARAMETERS
        self._decision = model.decision(self._options.positive_class, self._options.threshold)
        self._is_matrix = self._check_layout()
        shape = self._request.inputs[0].shape
        self.n_rows = self.evaluations = 1 if self._is_matrix and len(shape) == 1 else shape[0]
        n_classes = len(model.info.classes)
        self.reply_size = self._within("max_reply_values", self.n_rows, n_classes, "classes")

    def _score(self, decoded: Decoded) -> tuple[Iterable[bytes], dict[str, str]]:
        probabilities = np.ascontiguousarray(self._model.probabilities(decoded.values), "<f8")
        labels = self._decision.apply(probabilities, self._model.info.classes)
        self.scored.append(scored := Scored(decoded.values, probabilities, labels))
        outputs, binaries = [], []
        for name, as_binary in self._wanted_outputs().items():
            output, data = self._output(name, as_binary, decoded, scored)
            if as_binary:
                binaries.append(data)
                outputs.append(output | {"parameters": {"binary_data_size": len(data)}})
            else:
                outputs.append(output | {"data": data})
        message = {
            "model_name": self._context.ref,
            "model_version": self._context.model_id,
            **({} if self._request.id is None else {"id": self._request.id}),
            "parameters": self._reply_parameters(decoded),
            "outputs": outputs,
        }
        header = orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY)
        binary_headers = {
            HEADER_LENGTH: str(len(header)),
            "content-type": "application/octet-stream",
        }
        return [header, *binaries], binary_headers if binaries else {}

    def _check_layout(self) -> bool:
        """Whether the input is one matrix of all columns, and not one tensor per column."""
        inputs, features = self._request.inputs, self._model.info.features
        first = inputs[0]
        # A lone input that has a column's name is that column, and the others are missing.
        if len(inputs) == 1 and first.name not in features:
            if first.shape[-1] == len(features):
                return True
            names = ", ".join(map(shown, features[:MAX_LISTED_COLUMNS]))
            more = ", ..." if len(features) > MAX_LISTED_COLUMNS else ""
            raise RowError(
                f"Input {shown(first.name)} has the shape {first.shape}, but a matrix needs the "
                f"shape [rows, {len(features)}], with the columns {names}{more} in that order. "
                "Or send one input per column, under the column's name."
            )
        for tensor in inputs:
            n_rows, is_wide = first.shape[0], tensor.shape[1:] not in ([], [1])
            if tensor.shape[0] != n_rows or (is_wide and tensor.name not in self._list_inputs):
                raise RowError(
                    f"Input {shown(tensor.name)} has the shape {tensor.shape}. Each named column "
                    f"needs the shape [{n_rows}] or [{n_rows}, 1]: one value a row. Only a column "
                    "of lists may be wider."
                )
        return False

    @cached_property
    def _list_inputs(self) -> set[str]:
        """The names that were sent for the model's columns of choices or of several numbers."""
        schema = self._model.schema
        sent = match_names(schema.names, (tensor.name for tensor in self._request.inputs))
        return {sent[c.name] for c in schema.columns if c.holds_lists and c.name in sent}

    def _decode(self, max_warnings: int) -> Decoded:
        decoder, strict = self._model.decoder, self._options.strict
        arrays = read_tensors(self._request.inputs, self._raw)
        if self._is_matrix:
            (matrix,) = arrays.values()
            names = self._model.info.features
            decoded = decoder.from_matrix(names, np.atleast_2d(matrix), strict, max_warnings)
        else:
            columns = {name: _cells(array) for name, array in arrays.items()}
            decoded = decoder.from_columns(columns, strict, max_warnings)
        if column := self._context.id_column:
            self._keep_as_rows(arrays, column)
        self._request.inputs.clear()
        return decoded

    def _keep_as_rows(self, arrays: dict[str, NDArray[Any]], id_column: str) -> None:
        if self._is_matrix:
            names, rows = self._model.info.features, np.atleast_2d(*arrays.values()).tolist()
        else:
            columns = map(_cells, arrays.values())
            lists = (
                cells.tolist() if isinstance(cells, np.ndarray) else cells for cells in columns
            )
            names, rows = list(arrays), list(zip(*lists, strict=True))
        self._n_without_id = count_without_id(id_column, rows, names)
        try:
            self._sent = to_json({"columns": names, "data": rows})
        except ValueError:  # A cell of an unused input may be nested too deeply.
            self._sent = b""

    def _wanted_outputs(self) -> dict[OutputName, bool]:
        """Each output's name, and whether it is sent as bytes."""
        by_default = self._options.binary_data_output
        wanted: dict[OutputName, bool] = {}
        for output in self._request.outputs or ():
            choice = output.parameters.binary_data if output.parameters else None
            wanted[output.name] = by_default if choice is None else choice
        return wanted or dict.fromkeys(ALL_OUTPUTS, by_default)

    def _output(
        self, name: OutputName, as_binary: bool, decoded: Decoded, scored: Scored
    ) -> tuple[dict[str, Any], Any]:
        _, probabilities, codes = scored
        if name == "probabilities":
            described = {"name": name, "shape": probabilities.shape, "datatype": "FP64"}
            return described, probabilities.tobytes() if as_binary else probabilities.ravel()
        if name == "label":
            texts = self._model.info.classes
        else:
            texts = [to_json(found).decode() for found in decoded.warnings.lists]
            codes = decoded.warnings.codes
        choices = [pack_text(text) for text in texts] if as_binary else texts
        cells = np.array(choices, dtype=object)[codes].tolist()
        described = {"name": name, "shape": codes.shape, "datatype": "BYTES"}
        return described, b"".join(cells) if as_binary else cells

    def _reply_parameters(self, decoded: Decoded) -> dict[str, Any]:
        # The protocol allows only scalars here.
        info = self._model.info
        classes = orjson.dumps(info.classes).decode()
        stated: dict[str, Any] = {"classes": classes, "target": info.target}
        if info.label_type:
            stated["label_type"] = info.label_type
        if self._decision.threshold is not None:
            stated["positive_class"] = self._decision.positive_class
            stated["threshold"] = self._decision.threshold
        if decoded.warnings:
            row = next(iter(decoded.warnings))
            stated["rows_with_warnings"] = len(decoded.warnings)
            stated["first_warning"] = f"In {request_row(row)}: {decoded.warnings[row][0].message}"
        return stated


def _cells(array: NDArray[Any]) -> Cells:
    """One cell for each row, which in a wide tensor is a list."""
    return array.ravel() if array.shape[1:] in ((), (1,)) else array.tolist()


def _header_length(declared: str | None, body: bytes) -> int:
    if declared is None:
        return len(body)
    if not (declared.isdecimal() and len(declared) < 20 and 0 < int(declared) <= len(body)):
        raise RowError(
            f"Inference-Header-Content-Length is {shown(declared)}, but it must be the length of "
            f"the JSON at the start of the body, which has {len(body)} bytes in all."
        )
    return int(declared)
