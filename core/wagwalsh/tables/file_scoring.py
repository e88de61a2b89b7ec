"""Score a whole table, one batch of rows at a time."""

from collections import Counter
from contextlib import closing
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.prefetch import map_ahead
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.model.model import Model
from wagwalsh.schema.row_warnings import RowWarnings, summaries
from wagwalsh.tables.reading.grid import BATCH_CELLS
from wagwalsh.tables.scoring.batch_decoder import BatchDecoder
from wagwalsh.tables.scoring.input_rows import InputRows
from wagwalsh.tables.scoring.known_labels import KnownLabels
from wagwalsh.tables.scoring.result import ScoringResult, check_scorable
from wagwalsh.tables.scoring.scored_files import ScoredFiles, ScoredRows
from wagwalsh.tables.table import Table

_MAX_BATCH_ROWS = 20_000
_MAX_THREADS = 4  # Each holds a batch in memory.


class _Scored(NamedTuple):
    texts: list[pl.Series]
    labels: Indices
    probabilities: Doubles
    warnings: RowWarnings
    output: ScoredRows
    tally: Doubles


def score_table(
    model: Model,
    table: Table | str | PathLike[str],
    out_dir: str | PathLike[str],
    *,
    positive_class: str | None = None,
    threshold: float | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> ScoringResult:
    """Write `scored.csv` and `scored.parquet` into `out_dir`, from a table or a saved table.

    Each has the file's own rows and columns, then the prediction, its confidence, each class's
    probability and the row's warnings. Nothing is left behind if a row is refused.
    """
    table = table if isinstance(table, Table) else Table.open(table)
    progress = progress or silent
    profile, classes = table.profile, model.info.classes
    decision = model.decision(positive_class, threshold)
    positions = check_scorable(model.schema, profile)
    decoder = BatchDecoder(model.decoder, table, positions)
    target = positions.get(model.schema.target or "")
    rows = InputRows(table, decoder)
    known = None if target is None else KnownLabels(classes, profile.columns[target], rows.n_rows)
    label_counts = np.zeros(len(classes), np.int64)
    warned: Counter[tuple[str, str | None]] = Counter()
    done = n_warned = 0
    totals = model.monitor.empty_tally()

    files = ScoredFiles(table, decoder.columns, classes)

    def score(batch: pl.DataFrame) -> _Scored:
        *texts, lines = batch.get_columns()
        values, warnings = decoder.decode(texts, lines, strict)
        probabilities = model.probabilities(values, n_rows=rows.n_rows)
        labels = decision.apply(probabilities, classes)
        output = files.rows(texts, labels, probabilities, warnings)
        tally = model.monitor.tally(values, probabilities)
        return _Scored(texts, labels, probabilities, warnings, output, tally)

    batches = rows.batches(min(_MAX_BATCH_ROWS, BATCH_CELLS // len(classes)))
    scored = map_ahead(score, batches, min(pl.thread_pool_size(), _MAX_THREADS))
    with files.writing(Path(out_dir)) as append, single_threaded_blas(), closing(scored):
        progress("scoring", 0, rows.n_rows)
        for texts, labels, probabilities, warnings, output, tally in scored:
            append(output)
            totals += tally
            if known and target is not None:
                known.add(texts[target], probabilities, labels)
            label_counts += np.bincount(labels, minlength=len(classes))
            warned.update(warnings.counts())
            done, n_warned = done + len(labels), n_warned + len(warnings)
            progress("scoring", done, rows.n_rows)

    # With none named, it is the class that the model's report describes, not this file's rarer one.
    positive = decision.positive_class or model.info.report.calibration.label
    drift = model.monitor.assess(totals)
    return ScoringResult(
        n_rows=done,
        n_rows_with_warnings=n_warned,
        label_counts=dict(zip(classes, label_counts.tolist(), strict=True)),
        decision=decision,
        metrics=known.metrics(positive) if known else None,
        drift=drift,
        warnings=rows.warnings
        + summaries(warned)
        + decoder.warnings
        + (known.warnings() if known else [])
        + drift.warnings(),
    )
