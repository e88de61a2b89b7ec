"""From a table to a model, with a report on how it does on rows that it has not seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from pydantic import ValidationError

from wagwalsh import __version__
from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import feature_means
from wagwalsh.model.conformal import ConformalSets
from wagwalsh.model.decision import Decision
from wagwalsh.model.info import ModelInfo, Provenance
from wagwalsh.model.model import Model
from wagwalsh.tables.table import Table, read_table
from wagwalsh.training import stability
from wagwalsh.training.plan import Plan
from wagwalsh.training.prepare import TrainingData, prepare
from wagwalsh.training.reporting.held_out_table import held_out_frame
from wagwalsh.training.reporting.reporter import Reporter
from wagwalsh.training.reporting.warnings import report_warnings
from wagwalsh.training.spec import TrainingSpec, check_spec, find_class
from wagwalsh.training.tracker import Tracker

REFERENCE_ROWS = 2000


@dataclass(frozen=True)
class TrainingResult:
    model: Model
    held_out: pl.DataFrame
    """The cross-validated prediction of each row, from which the model's metrics come."""


def train(
    table: Table | Any,
    spec: TrainingSpec | Mapping[str, Any] | str,
    *,
    n_jobs: int | None = None,
    progress: Progress | None = None,
    dataset_hash: str | None = None,
) -> TrainingResult:
    """Cross-validate, then fit a model to every labelled row.

    `table` is a Table, a file's path, or a pandas or Polars frame. `spec` is a TrainingSpec, its
    fields, or just the target's name. The result does not depend on `n_jobs`.
    Raises TrainingError if they cannot give a classifier.
    """
    spec = _as_spec(spec)
    reading_warnings = []
    if isinstance(table, str | PathLike):
        table = read_table(table)
        # The caller never sees this table's profile, with the lines and sheets that were skipped.
        reading_warnings = [
            w for w in table.profile.warnings if w.column not in table.profile.names
        ]
    elif not isinstance(table, Table):
        table = Table.from_frame(table)
    check_spec(table.profile, spec)
    data = prepare(
        table,
        spec.target,
        spec.columns,
        group_column=spec.group_column,
        time_column=spec.time_column,
    )
    decision = _decision(spec, data)
    plan = Plan.of(data, spec, n_jobs)
    reporter = Reporter(plan, decision)
    tracker = Tracker(
        progress or silent, plan.validation.n_fits + stability.N_FITS + reporter.n_fits
    )

    with single_threaded_blas():
        outcome = plan.validation.run(tracker)
        with tracker.stage("intervals", stability.N_FITS):
            intervals = stability.fit_intervals(plan.fitter, outcome.winner, tracker.watch)
        metrics = reporter.metrics(outcome.held_out)
        report = reporter.report(outcome, tracker)

    estimator = outcome.estimator
    classifier, calibration = estimator.classifier_, outcome.winner_held_out
    info = ModelInfo(
        algorithm=outcome.winner.algorithm,
        target=plan.target,
        classes=data.classes,
        features=data.schema.names,
        n_members=len(classifier.scorer.member_indices),
        decision=decision,
        metrics=metrics,
        warnings=[
            *report_warnings(plan, outcome.held_out, metrics),
            *reading_warnings,
            *data.warnings,
            *estimator.warnings_,
        ],
        report=report,
        provenance=Provenance(
            dataset_hash=dataset_hash,
            n_rows=len(data.labels),
            preset=spec.preset,
            params=estimator.params_.model_dump(mode="json"),
            seed=spec.seed,
            version=__version__,
        ),
    )
    model = Model(
        info=info,
        schema=data.schema,
        classifier=classifier,
        spectrum=estimator.spectrum_,
        conformal=ConformalSets.fit(data.labels[calibration.rows], calibration.probabilities),
        reference=_mean_features(classifier.encoding, data.values, spec.seed),
        intervals=intervals,
    )
    return TrainingResult(model, held_out_frame(table, data, outcome.held_out, decision))


def _as_spec(spec: TrainingSpec | Mapping[str, Any] | str) -> TrainingSpec:
    try:
        return TrainingSpec.model_validate({"target": spec} if isinstance(spec, str) else spec)
    except ValidationError as error:
        faults = (
            ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
            for fault in error.errors()
        )
        raise TrainingError(f"Bad training option. {'; '.join(faults)}.") from None


def _decision(spec: TrainingSpec, data: TrainingData) -> Decision:
    classes, positive, weights = data.classes, None, None
    if spec.positive_class is not None:
        positive = find_class(spec.positive_class, classes, "positive_class")
    if spec.class_weight == "balanced":
        balanced = len(data.labels) / (len(classes) * np.bincount(data.labels))
        weights = dict(zip(classes, balanced.tolist(), strict=True))
    elif spec.class_weight:
        weights = dict.fromkeys(classes, 1.0) | {
            find_class(name, classes, "class_weight"): weight
            for name, weight in spec.class_weight.items()
        }
    return Decision(positive_class=positive, threshold=spec.threshold, class_weight=weights)


def _mean_features(encoding: Encoding, values: Doubles, seed: int) -> Singles:
    rows = np.random.default_rng(seed).permutation(len(values))[:REFERENCE_ROWS]
    return feature_means(encoding, values[rows]).astype(np.float32)
