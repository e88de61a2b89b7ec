"""From a table to a model, with a report on how it does on rows that it has not seen."""

from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

import numpy as np

from wagwalsh import __version__
from wagwalsh.common.arrays import Doubles, Indices, Singles, pick
from wagwalsh.common.messages import quoted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, watching
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import feature_means
from wagwalsh.features.row_weights import draw
from wagwalsh.model.conformal import ConformalSets
from wagwalsh.model.decision import ThresholdChoice
from wagwalsh.model.info import ModelInfo, Provenance
from wagwalsh.model.model import Model
from wagwalsh.schema.frames import collected
from wagwalsh.tables.labels import find_label_type
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.sources import as_table, source_hash
from wagwalsh.tables.table import Table
from wagwalsh.training import stability
from wagwalsh.training.data import TrainingData
from wagwalsh.training.design import Design
from wagwalsh.training.keywords import Spec, TrainingKeywords, split_keywords
from wagwalsh.training.plan import Plan
from wagwalsh.training.prepare import prepare
from wagwalsh.training.reporting.distributions import fit_distributions
from wagwalsh.training.reporting.held_out_table import held_out_frame
from wagwalsh.training.reporting.reporter import Reporter
from wagwalsh.training.reporting.result import TrainingResult
from wagwalsh.training.reporting.threshold import choose_threshold
from wagwalsh.training.reporting.warnings import report_warnings
from wagwalsh.training.spec import TrainingSpec, check_spec
from wagwalsh.training.tracker import Tracker
from wagwalsh.training.validation import HeldOut

REFERENCE_ROWS = 2000


def train(
    table: Table | Any,
    spec: Spec | None = None,
    *,
    n_jobs: int | None = None,
    progress: Progress | bool | None = None,
    dataset_hash: str | None = None,
    choice: ThresholdChoice | None = None,
    **options: Unpack[TrainingKeywords],
) -> TrainingResult:
    """Cross-validate, then fit a model to every labelled row: `train(frame, target="churn")`.

    `table` is a file's path, a pandas or Polars frame, or a Table. The `options` are the fields of
    TrainingSpec, such as `algorithm` and `drop`, and of ReadOptions, such as `sheet` and `missing`.
    `spec` may hold the former, or be just the target's name.
    `progress=True` draws a bar. The result does not depend on `n_jobs`.
    A `choice` sets the threshold from the held-out predictions, in place of the spec's rule.
    Raises TrainingError if they cannot give a classifier. What puts the result in doubt, such as a
    leak, is a `TrainingWarning` as well as an entry of `model.info.warnings`.
    """
    spec, reading = split_keywords(spec, options)
    with watching(progress) as report:
        table = collected(table)
        result = _train(table, reading, spec, n_jobs, report, dataset_hash, choice)
    result.model.info.warn_of_doubts(table)
    return result


def _train(
    source: Table | Any,
    reading: ReadOptions,
    spec: TrainingSpec,
    n_jobs: int | None,
    progress: Progress,
    dataset_hash: str | None,
    choice: ThresholdChoice | None,
) -> TrainingResult:
    table, rule_warnings = as_table(source, reading), list[Notice]()
    # The caller never sees a file's profile, with the lines and sheets that were skipped.
    reading_warnings = table.profile.file_warnings if isinstance(source, str | PathLike) else []
    check_spec(table.profile, spec)
    data = prepare(
        table,
        spec.target,
        spec.columns,
        drop=spec.drop,
        group_column=spec.group_column,
        time_column=spec.time_column,
        weight_column=spec.weight_column,
        monotone=spec.monotone,
    )
    plan = Plan.of(data, spec, n_jobs)
    data, decision, reporter = plan.data, plan.decision, Reporter(plan)
    tracker = Tracker(progress, plan.validation.n_fits + stability.N_FITS + reporter.n_fits)

    with single_threaded_blas():
        outcome = plan.validation.run(tracker)
        if choice:
            held_out = outcome.held_out
            decision, rule_warnings = choose_threshold(
                choice, data.classes, held_out.probabilities, pick(data.weights, held_out.rows)
            )
            reporter = Reporter(replace(plan, decision=decision))
            spec = spec.model_copy(update=decision.model_dump())
        intervals = stability.fit_intervals(plan.fitter, outcome.winner, tracker)
        metrics = reporter.metrics(outcome.held_out.rows, outcome.held_out.probabilities)
        report = reporter.report(outcome, tracker)

    estimator, design = outcome.estimator, outcome.final.design
    classifier, schema = estimator.classifier_, design.inputs.schema
    info = ModelInfo(
        algorithm=outcome.winner.algorithm,
        target=plan.target,
        classes=data.classes,
        label_type=find_label_type(source, table, plan.target, data.classes),
        features=schema.names,
        n_members=len(classifier.scorer.member_indices),
        decision=decision,
        metrics=metrics,
        warnings=[
            *report_warnings(plan, outcome.held_out, metrics, report.validation),
            *rule_warnings,
            *reading_warnings,
            *data.warnings,
            *(_unused(name) for name in data.schema.names if name not in schema.positions),
            *estimator.warnings_,
        ],
        report=report,
        provenance=Provenance(
            dataset_hash=dataset_hash or source_hash(source),
            n_rows=len(data.labels),
            preset=spec.preset,
            params=estimator.params_.model_dump(mode="json"),
            seed=spec.seed,
            version=__version__,
            options=spec.as_options(),
            choice=choice,
        ),
    )
    model = Model(
        info=info,
        inputs=design.inputs,
        classifier=classifier,
        spectrum=estimator.spectrum_,
        conformal=_conformal_sets(data, outcome.winner_held_out, spec.seed),
        reference=_mean_features(classifier.encoding, design, data, spec.seed),
        intervals=intervals,
        memory=outcome.final.memory,
    )
    sampled = _sample_probabilities(model, design, data, spec.seed)
    model = replace(
        model, distributions=fit_distributions(design, data, spec.group_column, sampled)
    )
    return TrainingResult(model, held_out_frame(table, data, outcome.held_out, decision))


def _unused(name: str) -> Notice:
    message = (
        f"Column {quoted(name)} is left out of the model: it did not lower the held-out loss. "
        "To use it anyway, name it with `columns`."
    )
    return Notice(code="column_left_out", message=message, column=name)


def _conformal_sets(data: TrainingData, held_out: HeldOut, seed: int) -> ConformalSets:
    rows = held_out.rows
    drawn = _draw(len(rows), len(rows), pick(data.weights, rows), seed)
    return ConformalSets.fit(data.labels[rows[drawn]], held_out.probabilities[drawn])


def _mean_features(encoding: Encoding, design: Design, data: TrainingData, seed: int) -> Singles:
    drawn = data.take(_draw(len(data.labels), REFERENCE_ROWS, data.weights, seed))
    return feature_means(encoding, design.values(drawn)).astype(np.float32)


def _sample_probabilities(
    model: Model, design: Design, data: TrainingData, seed: int
) -> list[Doubles]:
    """Of some training rows as they came and, if they have weights, of some as they weigh."""
    n_rows = len(data.labels)
    ways = [None] if data.weights is None else [None, data.weights]
    samples = (_draw(n_rows, min(n_rows, REFERENCE_ROWS), weights, seed) for weights in ways)
    return [model.probabilities(design.values(data.take(rows))) for rows in samples]


def _draw(n_rows: int, size: int, weights: Doubles | None, seed: int) -> Indices:
    """Rows that stand for all of them. With weights, each comes as often as its share of them."""
    rng = np.random.default_rng(seed)
    return rng.permutation(n_rows)[:size] if weights is None else draw(weights, size, rng)
