"""A model's answers for a table's batches, several at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import NamedTuple

import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.notices import Notice
from wagwalsh.common.prefetch import Item, Result, map_ahead
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.model.decision import Decision
from wagwalsh.model.model import Model
from wagwalsh.schema.row_warnings import RowWarnings, summaries
from wagwalsh.tables.reading.grid import BATCH_CELLS
from wagwalsh.tables.scoring.batch_decoder import BatchDecoder
from wagwalsh.tables.table import Table

_MAX_BATCH_ROWS = 20_000
_MAX_THREADS = 4  # Each holds a batch in memory.


class ScoredBatch(NamedTuple):
    texts: list[pl.Series]
    """Every column of the table."""
    values: Doubles
    probabilities: Doubles
    labels: Indices
    warnings: RowWarnings


class BatchScorer:
    """`positions` come from `check_scorable`. Only `score` may be called from several threads."""

    def __init__(
        self, model: Model, table: Table, positions: Mapping[str, int], decision: Decision
    ) -> None:
        self._model, self._decision = model, decision
        self.decoder = BatchDecoder(model.decoder, table, positions)
        self.max_rows = min(_MAX_BATCH_ROWS, BATCH_CELLS // len(model.info.classes))
        self._warned: Counter[tuple[str, str | None]] = Counter()
        self.n_rows_with_warnings = 0

    def score(self, batch: pl.DataFrame, n_rows: int, strict: bool = False) -> ScoredBatch:
        """`batch` comes from `InputRows`, which has `n_rows` in all."""
        *texts, lines = batch.get_columns()
        values, warnings = self.decoder.decode(texts, lines, strict)
        probabilities = self._model.probabilities(values, n_rows=n_rows)
        labels = self._decision.apply(probabilities, self._model.info.classes)
        return ScoredBatch(texts, values, probabilities, labels, warnings)

    def count(self, warnings: RowWarnings) -> None:
        self._warned.update(warnings.counts())
        self.n_rows_with_warnings += len(warnings)

    def warnings(self) -> list[Notice]:
        """What was counted, by kind and column, and what was assumed in reading."""
        return summaries(self._warned, self._model.schema) + self.decoder.warnings


@contextmanager
def in_threads(
    work: Callable[[Item], Result], batches: Iterable[Item]
) -> Iterator[Iterator[Result]]:
    """Each batch's result, in order."""
    results = map_ahead(work, batches, min(pl.thread_pool_size(), _MAX_THREADS))
    with single_threaded_blas(), closing(results):
        yield results
