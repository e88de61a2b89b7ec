"""Rows to counts, and counts to a report on drift."""

from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.drift.bins import Bins, CategoryBins
from wagwalsh.model.drift.distributions import Distributions
from wagwalsh.model.drift.report import (
    BinShare,
    ColumnDrift,
    Drift,
    DriftStatus,
    ExpectedAccuracy,
    PredictionDrift,
)
from wagwalsh.model.drift.shifts import Samples
from wagwalsh.model.info import ModelInfo

MIN_ROWS = 30
MAX_PLOTTED = 20
MAX_NAMED = 5
CAVEAT = (
    "It trusts the model's probabilities, so it cannot see a change in how the outcome follows "
    "from the columns, or a column that is wrong. Only true labels show those."
)


@dataclass(frozen=True, eq=False)
class Monitor:
    """A *tally* is all that is kept of some rows, and the tallies of batches add up.

    It holds the rows of each label, the sum of their confidences, then the rows in each bin.
    """

    info: ModelInfo
    inputs: Inputs
    distributions: Distributions | None

    def empty_tally(self) -> Doubles:
        n_bins = self.distributions.counts.shape[1] if self.distributions else 0
        return np.zeros(len(self.info.classes) + 1 + n_bins)

    def tally(self, values: Doubles, probabilities: Doubles) -> Doubles:
        """Labels follow the model's own rule, as a caller's other threshold is no drift."""
        labels = self.info.decision.apply(probabilities, self.info.classes)
        return np.concatenate(
            [
                np.bincount(labels, minlength=len(self.info.classes)),
                [probabilities[np.arange(len(labels)), labels].sum()],
                self.distributions.count(values) if self.distributions else [],
            ]
        )

    def label_counts(self, tally: Doubles) -> Doubles:
        return tally[: len(self.info.classes)]

    def mean_confidence(self, tally: Doubles) -> float:
        return float(np.clip(tally[len(self.info.classes)] / self.label_counts(tally).sum(), 0, 1))

    def assess(self, tally: Doubles) -> Drift:
        n_rows = round(self.label_counts(tally).sum())
        columns = self._columns(tally) if n_rows >= MIN_ROWS else []
        predictions = self._predictions(tally) if n_rows else None
        drifted = [column.name for column in columns if column.drifted]
        status, summary = self._verdict(n_rows, drifted, predictions)
        return Drift(
            status=status,
            summary=summary,
            n_rows=n_rows,
            columns=columns,
            predictions=predictions,
            expected_accuracy=self._expected_accuracy(tally, drifted) if n_rows else None,
        )

    def _verdict(
        self, n_rows: int, drifted: list[str], predictions: PredictionDrift | None
    ) -> tuple[DriftStatus, str]:
        shifted = f" {predictions.change}" if predictions and predictions.drifted else ""
        if self.distributions is None:
            return "no_reference", (
                "This model has no reference to compare columns with, as wagwalsh 0.1.0 trained "
                f"it. Retrain it to get one.{shifted}"
            )
        if n_rows < MIN_ROWS:
            return "too_few_rows", f"{counted(n_rows, 'row')} so far. Drift needs {MIN_ROWS}."
        if drifted:
            verb = "has" if len(drifted) == 1 else "have"
            found = f"{counted(len(drifted), 'column')} {verb} drifted"
            return "drifted", f"{found}: {listed(drifted, MAX_NAMED)}.{shifted}"
        if shifted:
            return "drifted", f"No single column has drifted, but the predictions have.{shifted}"
        return "ok", f"No drift in {counted(n_rows, 'row')}."

    @property
    def _n_checks(self) -> int:
        return 1 + (len(self.distributions.positions) if self.distributions else 0)

    def _columns(self, tally: Doubles) -> list[ColumnDrift]:
        if (trained := self.distributions) is None:
            return []
        schema, now = self.inputs.schema, tally[len(self.info.classes) + 1 :]
        worst: dict[str, Bins] = {}
        for position, points, own in trained.each():
            found = self.inputs.described[position]
            column = schema.columns[schema.positions[found.column]]
            is_value = np.arange(own.stop - own.start) % 2 == 1
            samples = Samples(
                trained.counts[:, own],
                now[own],
                is_value,
                trained.independent_rows[0],
                self._n_checks,
            )
            bins = Bins.of(found, column, points, samples)
            # A column's own values come first, and are the easiest to read.
            earlier = worst.setdefault(column.name, bins)
            if not earlier.drifted and bins.distance > earlier.distance:
                worst[column.name] = bins

        importance = self._importance()

        def rank(name: str) -> tuple[bool, float, float]:
            return worst[name].drifted, importance[name] * worst[name].distance, importance[name]

        return [
            ColumnDrift(
                name=name,
                distance=worst[name].distance,
                drifted=worst[name].drifted,
                change=worst[name].change(),
                importance=importance[name],
                bins=worst[name].shares() if place < MAX_PLOTTED else [],
            )
            for place, name in enumerate(sorted(worst, key=rank, reverse=True))
        ]

    def _importance(self) -> dict[str, float]:
        rises = {entry.column: max(entry.importance, 0) for entry in self.info.report.importance}
        total = sum(rises.values()) or 1
        return {name: rise / total for name, rise in rises.items()}

    def _predictions(self, tally: Doubles) -> PredictionDrift:
        classes, now = self.info.classes, self.label_counts(tally)
        held_out = np.array(self.info.metrics.confusion_matrix, np.float64).sum(axis=0)
        views, independent_rows = [held_out], held_out.sum()
        if trained := self.distributions:
            # Other fits labelled the held-out rows: in validation by time, only the later ones.
            for sample in trained.probabilities:
                labels = self.info.decision.apply(sample.astype(np.float64), classes)
                views.append(np.bincount(labels, minlength=len(classes)))
            independent_rows = min(independent_rows, trained.independent_rows[0])
        samples = Samples(
            np.array(views), now, np.ones(len(now), bool), independent_rows, self._n_checks
        )
        bins = CategoryBins(samples, "The label", [*map(quoted, classes)])
        shares = zip(classes, held_out / max(held_out.sum(), 1), now / now.sum(), strict=True)
        return PredictionDrift(
            distance=bins.distance,
            drifted=bins.drifted and now.sum() >= MIN_ROWS,
            change=bins.change(),
            classes=[BinShare(label=name, training=a, now=b) for name, a, b in shares],
        )

    def _expected_accuracy(self, tally: Doubles, drifted: list[str]) -> ExpectedAccuracy:
        doubt = f" Do not rely on it until you know why {listed(drifted, MAX_NAMED)} drifted."
        return ExpectedAccuracy(
            value=self.mean_confidence(tally),
            held_out=self.info.metrics.accuracy,
            caveat=CAVEAT + (doubt if drifted else ""),
        )
