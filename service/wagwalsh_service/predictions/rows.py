"""A request to /v1/models/{ref}/predict, from its bytes to those of its reply."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson
from pydantic_core import to_json

from wagwalsh.errors import RowError
from wagwalsh.schema.decoder import Decoded
from wagwalsh_service.predictions.queries import Query, parse
from wagwalsh_service.predictions.schemas import PredictRequest
from wagwalsh_service.recording.row_ids import count_without_id

# Answers are written out about this many numbers at a time, so they never all exist as objects.
BLOCK_SIZE = 4000
CLOSING = b"]}"


class RowsQuery(Query):
    def _parse(self, body: bytes) -> None:
        model = self._model
        self._check_parsable(body)
        self._request = request = parse(body, PredictRequest)
        self._cells, self.tracks_drift = _cells(request), request.track_drift
        self._decision = model.decision(request.positive_class, request.threshold)
        self.n_rows = self.evaluations = n_rows = len(self._cells)
        values, noun = len(model.info.classes), "classes"
        if "contributions" in request.include:
            values, noun = values + len(model.info.features), "classes and columns"
            per_row, what = model.explainer.evaluations, "evaluations for `contributions`"
            self.evaluations += self._within("max_contribution_evaluations", n_rows, per_row, what)
        self.reply_size = self._within("max_reply_values", n_rows, values, noun)
        if "members" in request.include:
            self.reply_size += self._within("max_reply_members", n_rows, model.n_members, "members")

    def _decode(self, max_warnings: int) -> Decoded:
        request, decoder, cells = self._request, self._model.decoder, self._cells
        if request.columns is None:
            decoded = decoder.from_rows(cells, request.strict, max_warnings)
        else:
            decoded = decoder.from_matrix(request.columns, cells, request.strict, max_warnings)
        if column := self._context.id_column:
            self._n_without_id = count_without_id(column, cells, request.columns)
        cells.clear()
        return decoded

    def _score(self, decoded: Decoded) -> tuple[Iterable[bytes], dict[str, str]]:
        if self.reply_size <= BLOCK_SIZE:
            return (self._opening(), self._write(decoded), CLOSING), {}
        return self._write_blocks(decoded), {}

    def _write_blocks(self, decoded: Decoded) -> Iterator[bytes]:
        n_rows = len(decoded.values)
        step = max(1, BLOCK_SIZE * n_rows // self.reply_size)
        yield self._opening()
        for start in range(0, n_rows, step):
            rows = slice(start, start + step)
            block = Decoded(decoded.values[rows], decoded.warnings.take(rows))
            yield (b"," if start else b"") + self._write(block)
        yield CLOSING

    def _opening(self) -> bytes:
        stated = b"" if self._decision.is_plain else b'"decision":%s,' % to_json(self._decision)
        return b'{"model_id":"%s",%s"predictions":[' % (self._context.model_id.encode(), stated)

    def _write(self, decoded: Decoded) -> bytes:
        request = self._request
        answers = self._model.answer(
            decoded,
            include=request.include,
            coverage=request.coverage,
            positive_class=request.positive_class,
            threshold=request.threshold,
            observe=self.scored.append,
        )
        return orjson.dumps(answers)[1:-1]


def _cells(request: PredictRequest) -> list[Any]:
    named = request.rows is not None
    if named == (request.data is not None) or named == (request.columns is not None):
        raise RowError(
            'Send either "rows", as in {"rows": [{"age": 34}]}, or both "columns" and "data", '
            'as in {"columns": ["age"], "data": [[34]]}.'
        )
    cells = request.rows if named else request.data
    if not isinstance(cells, list):
        raise RowError(f"{'rows' if named else 'data'} must be a list, with one entry per row.")
    return cells
