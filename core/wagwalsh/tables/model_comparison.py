"""Compare models on the same labelled rows of a table, one batch of rows at a time."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, watching
from wagwalsh.ensembles.metrics import METRIC_NAMES, Estimates, MetricName, estimate_metrics
from wagwalsh.ensembles.paired import difference
from wagwalsh.errors import RowError
from wagwalsh.model.model import Model
from wagwalsh.schema.categories import category_key
from wagwalsh.schema.row_warnings import RowWarnings
from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.scoring.batch_scorer import BatchScorer, in_threads
from wagwalsh.tables.scoring.comparison import (
    ComparedModel,
    ComparisonResult,
    Difference,
    ModelPair,
    check_comparable,
    class_order,
    find_groups,
    validated_by,
)
from wagwalsh.tables.scoring.input_rows import InputRows
from wagwalsh.tables.scoring.known_labels import KnownLabels
from wagwalsh.tables.scoring.result import described_class
from wagwalsh.tables.scoring.verdict import verdict
from wagwalsh.tables.sources import as_table, source_hash
from wagwalsh.tables.table import Table


class _Rows(NamedTuple):
    """Labelled rows and every model's answers, all in the first model's order of classes."""

    labels: Indices
    group_keys: Indices
    probabilities: Doubles
    """(rows, models, classes)"""
    predicted: Indices
    """(rows, models)"""


def compare_models(
    models: Mapping[str, Model],
    table: Table | Any,
    *,
    metric: MetricName = "log_loss",
    group_column: str | None = None,
    dataset_hash: str | None = None,
    names: Sequence[str] | None = None,
    progress: Progress | bool | None = None,
) -> ComparisonResult:
    """Score the labelled rows of a file, frame or Table with each model under its own rule.

    `models` are keyed by ids of your choice. Messages use those, unless `names` gives others.
    A file's checksum, or else `dataset_hash`, shows which of them were trained on this table.
    """
    if metric not in METRIC_NAMES:
        raise RowError(f"`metric` must be one of {list(METRIC_NAMES)}, not {metric!r}.")
    table, dataset_hash = as_table(table, with_index=True), dataset_hash or source_hash(table)
    named = dict(zip(names or models, models.values(), strict=True))
    positions = check_comparable(named, table.profile)
    grouping = find_groups(named, table.profile, group_column)
    with watching(progress) as report:
        rows, warnings = _score(named, table, positions, grouping, report)

    groups = _as_groups(rows.group_keys) if grouping else None
    first = next(iter(models.values()))
    classes, positive = first.info.classes, described_class(first, first.info.decision)
    compared, estimates = [], []
    for place, (model_id, (name, model)) in enumerate(zip(models, named.items(), strict=True)):
        metrics, own = estimate_metrics(
            rows.labels,
            rows.probabilities[:, place],
            rows.predicted[:, place],
            classes,
            positive=None if positive is None else classes.index(positive),
            groups=groups,
        )
        estimates.append(own)
        compared.append(
            ComparedModel(
                model_id=model_id,
                name=name,
                trained_on_dataset=_was_trained_on(model, dataset_hash),
                decision=model.info.decision,
                metrics=metrics,
            )
        )
    deciding = [own[metric] for own in estimates if metric in own]
    best, reason = verdict(compared, deciding, metric, rows.labels, groups)
    return ComparisonResult(
        best_model_id=best,
        reason=reason,
        metric=metric,
        n_rows=len(rows.labels),
        group_column=grouping.name if grouping else None,
        models=compared,
        differences=_differences(dict(zip(models, estimates, strict=True)), groups),
        warnings=_fairness_warnings(compared, [] if grouping else validated_by(named)) + warnings,
    )


def _score(
    models: Mapping[str, Model],
    table: Table,
    positions: list[dict[str, int]],
    grouping: ColumnProfile | None,
    progress: Progress,
) -> tuple[_Rows, list[Notice]]:
    first = next(iter(models.values())).info
    target, classes = positions[0][first.target], first.classes
    orders = [np.array(class_order(model, classes)) for model in models.values()]
    scorers = {
        name: BatchScorer(model, table, own, model.info.decision)
        for (name, model), own in zip(models.items(), positions, strict=True)
    }
    source = InputRows(table, *(scorer.decoder for scorer in scorers.values()))
    known = KnownLabels(classes, table.profile.columns[target], source.n_rows, len(models))

    def labelled() -> Iterator[tuple[pl.DataFrame, Indices]]:
        done = 0
        for batch in source.batches(min(scorer.max_rows for scorer in scorers.values())):
            progress("comparing", done, source.n_rows)
            done += batch.height
            keep, labels = known.sample(batch.to_series(target))
            if len(labels):
                yield batch.filter(keep), labels

    def score(item: tuple[pl.DataFrame, Indices]) -> tuple[_Rows, list[RowWarnings]]:
        batch, labels = item
        probabilities, predicted, warnings = [], [], []
        for (name, scorer), order in zip(scorers.items(), orders, strict=True):
            try:
                scored = scorer.score(batch, source.n_rows)
            except RowError as error:
                raise RowError(f"The model {quoted(name)} cannot read a row. {error}") from None
            probabilities.append(scored.probabilities[:, order])
            predicted.append(order.argsort()[scored.labels])
            warnings.append(scored.warnings)
        keys = np.zeros_like(labels)
        if grouping:
            keys = _group_keys(batch.to_series(table.profile.names.index(grouping.name)), grouping)
        return _Rows(labels, keys, np.stack(probabilities, 1), np.stack(predicted, 1)), warnings

    parts = []
    with in_threads(score, labelled()) as results:
        for part, by_model in results:
            parts.append(part)
            for scorer, own in zip(scorers.values(), by_model, strict=True):
                scorer.count(own)
    if not parts:
        why = " ".join(warning.message for warning in known.warnings())
        raise RowError(f"No row has one of the models' labels, {listed(classes)}. {why}")
    warnings = source.warnings + known.warnings()
    warnings += _by_model({name: scorer.warnings() for name, scorer in scorers.items()})
    return _Rows(*map(np.concatenate, zip(*parts, strict=True))), warnings


def _group_keys(text: pl.Series, column: ColumnProfile) -> Indices:
    """A hash of each row's category, so that no cell has to be kept. It is 0 for a missing one."""
    distinct = text.unique()
    keys = pl.Series([category_key(cell, column.case_sensitive) for cell in distinct])
    is_filled = (keys != "") & ~distinct.is_in(list(column.missing_markers))
    hashes = keys.hash().reinterpret(signed=True) * is_filled
    return text.replace_strict(distinct, hashes).to_numpy()


def _as_groups(keys: Indices) -> Indices:
    """Coded from 0. A row with no group is a group of its own."""
    own = np.where(keys == 0, np.arange(len(keys)), keys)
    return np.unique(own, return_inverse=True)[1]


def _differences(by_id: Mapping[str, Estimates], groups: Indices | None) -> list[ModelPair]:
    pairs = []
    for earlier, later in combinations(by_id, 2):
        fields: dict[str, Difference | None] = dict.fromkeys(METRIC_NAMES)
        for name, estimate in by_id[later].items():
            gap = difference(estimate, by_id[earlier][name])
            fields[name] = Difference(
                difference=gap.value, standard_error=gap.standard_error(groups)
            )
        pairs.append(ModelPair.model_validate({"model_id": later, "against": earlier, **fields}))
    return pairs


def _was_trained_on(model: Model, dataset_hash: str | None) -> bool | None:
    provenance = model.info.provenance
    hashes = {provenance.dataset_hash, *provenance.dataset_hashes} - {None}
    return dataset_hash in hashes if dataset_hash and hashes else None


def _fairness_warnings(models: list[ComparedModel], absent_groups: list[str]) -> list[Notice]:
    warnings = [
        Notice(
            code="trained_on_dataset",
            message=f"The model {quoted(model.name)} was trained on this dataset, so it may look "
            "better here than it is. Compare on rows that no model has learned from.",
        )
        for model in models
        if model.trained_on_dataset
    ]
    for column in dict.fromkeys(absent_groups):
        message = (
            f"A model was validated by groups of {quoted(column)}, which the table lacks. "
            "If its rows come in groups, the standard errors are too small: set `group_column`."
        )
        warnings.append(Notice(code="groups_unknown", message=message, column=column))
    return warnings


def _by_model(warnings: Mapping[str, list[Notice]]) -> list[Notice]:
    """Each warning once, with the models that it is about unless it is about them all."""
    names: dict[Notice, list[str]] = {}
    for name, own in warnings.items():
        for warning in own:
            names.setdefault(warning, []).append(name)
    return [
        warning
        if len(whose) == len(warnings)
        else warning.model_copy(update={"message": f"For {listed(whose)}: {warning.message}"})
        for warning, whose in names.items()
    ]
