"""Score a whole table, one batch of rows at a time."""

from collections.abc import Collection
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, watching
from wagwalsh.ensembles.metrics import Metrics, clear_fall
from wagwalsh.model.decision import Decision
from wagwalsh.model.drift.report import Drift
from wagwalsh.model.model import DEFAULT_COVERAGE, Model
from wagwalsh.schema.labels import Label
from wagwalsh.tables.scoring.added_columns import MAX_BATCH_ROWS, AddedColumns
from wagwalsh.tables.scoring.batch_scorer import BatchScorer, ScoredBatch, in_threads
from wagwalsh.tables.scoring.input_rows import InputRows
from wagwalsh.tables.scoring.known_labels import KnownLabels
from wagwalsh.tables.scoring.result import (
    ScoringResult,
    Segment,
    check_scorable,
    check_segmentable,
    described_class,
    plan_scoring,
)
from wagwalsh.tables.scoring.scored_files import ScoredFiles, ScoredRows
from wagwalsh.tables.scoring.segmentation import Segmentation
from wagwalsh.tables.sources import as_table
from wagwalsh.tables.table import Table


def score_table(
    model: Model,
    table: Table | Any,
    out_dir: str | PathLike[str],
    *,
    positive_class: Label | None = None,
    threshold: float | None = None,
    strict: bool = False,
    include: Collection[str] = (),
    coverage: float = DEFAULT_COVERAGE,
    by: str | None = None,
    progress: Progress | bool | None = None,
) -> ScoringResult:
    """Write `scored.csv` and `scored.parquet` into `out_dir`, from any table that `train` takes.

    Each has the file's own rows and columns, then the prediction, its confidence, each class's
    probability, the row's warnings and whatever `include` adds. Nothing is left behind if a row
    is refused. `by` names a column, for each of whose values the result has counts and metrics.
    """
    table = as_table(table, with_index=True)
    profile, classes = table.profile, model.info.classes
    decision, explanation = plan_scoring(model, include, coverage, positive_class, threshold)
    positions = check_scorable(model.schema, profile)
    scorer = BatchScorer(model, table, positions, decision)
    target = positions.get(model.schema.target or "")
    rows = InputRows(table, scorer.decoder)
    known = None if target is None else KnownLabels(classes, profile.columns[target], rows.n_rows)
    added = AddedColumns(model, positions, include, coverage, explanation)
    files = ScoredFiles(table, scorer.decoder.columns, classes)
    split = None
    if by is not None:
        index = check_segmentable(model.schema, profile, by)
        split = Segmentation(table, index, scorer.decoder.columns.get(index), len(classes))
    counts = np.zeros((len(split.names) if split else 1, len(classes)), np.int64)
    totals = model.monitor.empty_tally()

    def score(batch: pl.DataFrame) -> tuple[ScoredBatch, Indices, ScoredRows, Doubles]:
        scored = scorer.score(batch, rows.n_rows, strict)
        segments = split.codes(scored.texts) if split else np.zeros_like(scored.labels)
        tally = model.monitor.tally(scored.values, scored.probabilities)
        return scored, segments, files.rows(scored, added.of(scored)), tally

    batches = rows.batches(min(scorer.max_rows, MAX_BATCH_ROWS) if include else scorer.max_rows)
    with (
        watching(progress) as report,
        files.writing(Path(out_dir)) as append,
        in_threads(score, batches) as results,
    ):
        report("scoring", 0, rows.n_rows)
        for scored, segments, output, tally in results:
            append(output)
            totals += tally
            if known and target is not None:
                known.add(scored.texts[target], scored.probabilities, scored.labels, segments)
            np.add.at(counts.ravel(), segments * len(classes) + scored.labels, 1)
            scorer.count(scored.warnings)
            report("scoring", int(counts.sum()), rows.n_rows)

    positive, drift = described_class(model, decision), model.monitor.assess(totals)
    metrics = known.metrics(positive) if known else None
    return ScoringResult(
        n_rows=int(counts.sum()),
        n_rows_with_warnings=scorer.n_rows_with_warnings,
        label_counts=dict(zip(classes, counts.sum(axis=0).tolist(), strict=True)),
        decision=decision,
        metrics=metrics,
        drift=drift,
        contributions=explanation,
        by=split.column if split else None,
        segments=_segments(split, counts, classes, known, positive) if split else None,
        warnings=rows.warnings
        + scorer.warnings()
        + (known.warnings() if known else [])
        + (split.warnings() if split else [])
        + drift.warnings()
        + _fall_warnings(model, decision, metrics),
    )


def table_drift(model: Model, table: Table) -> Drift:
    """The `drift` of `score_table`, without its files."""
    scorer = BatchScorer(
        model, table, check_scorable(model.schema, table.profile), model.info.decision
    )
    rows, monitor = InputRows(table, scorer.decoder), model.monitor

    def tally(batch: pl.DataFrame) -> Doubles:
        scored = scorer.score(batch, rows.n_rows)
        return monitor.tally(scored.values, scored.probabilities)

    with in_threads(tally, rows.batches(scorer.max_rows)) as tallies:
        return monitor.assess(sum(tallies, monitor.empty_tally()))


def _fall_warnings(model: Model, decision: Decision, metrics: Metrics | None) -> list[Notice]:
    fall = metrics and clear_fall(metrics, model.info.metrics, decision == model.info.decision)
    message = f"The model did worse than on its held-out rows: {fall}."
    return [Notice(code="worse_than_training", message=message)] if fall else []


def _segments(
    split: Segmentation,
    counts: Indices,
    classes: list[str],
    known: KnownLabels | None,
    positive: str | None,
) -> list[Segment]:
    """`counts` are the rows by segment and label."""
    return [
        Segment(
            value=value,
            kind=kind,
            n_rows=sum(own),
            label_counts=dict(zip(classes, own, strict=True)),
            metrics=known.metrics(positive, code) if known else None,
        )
        for code, ((kind, value), own) in enumerate(zip(split.names, counts.tolist(), strict=True))
        if any(own)
    ]
