"""ROC, trade-off and calibration curves, thinned to what a plot can show."""

from collections.abc import Sequence

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.ensembles.metrics import Ranking
from wagwalsh.model.report import CalibrationCurve, OperatingPoint, RocCurve

ROC_POINTS = 100
ALL_ROC_POINTS = 1200
CALIBRATION_BINS = 10
HUNDREDTHS = np.arange(101) / 100


def roc_curves(
    labels: Indices,
    probabilities: Doubles,
    classes: Sequence[str],
    positive: int,
    weights: Doubles | None = None,
) -> list[RocCurve]:
    """The curve of `positive` for two classes; otherwise each class against the rest."""
    codes = [positive] if len(classes) == 2 else range(len(classes))
    n_points = min(ROC_POINTS, max(10, ALL_ROC_POINTS // len(codes)))
    return [
        _roc_curve(
            classes[code], Ranking(labels == code, probabilities[:, code], weights), n_points
        )
        for code in codes
        if 0 < np.count_nonzero(labels == code) < len(labels)
    ]


def _roc_curve(label: str, ranking: Ranking, n_points: int) -> RocCurve:
    false_rate = ranking.false_positives / ranking.false_positives[-1]
    true_rate = ranking.true_positives / ranking.true_positives[-1]
    # Even steps along the curve keep its steep start, where a rare class is decided.
    kept = np.unique(np.searchsorted(false_rate + true_rate, np.linspace(0, 2, n_points)))
    return RocCurve(
        label=label,
        false_positive_rate=[0.0, *false_rate[kept].round(6).tolist()],
        true_positive_rate=[0.0, *true_rate[kept].round(6).tolist()],
        threshold=[None, *ranking.thresholds[kept].tolist()],
    )


def operating_points(hits: Mask, scores: Doubles, weights: Doubles | None) -> list[OperatingPoint]:
    """Steps of even share join those of even threshold, since a rare class's scores crowd at 0."""
    ranking = Ranking(hits, scores, weights)
    total = ranking.true_positives[-1] + ranking.false_positives[-1]
    right, wrong = (np.r_[0, n] / total for n in (ranking.true_positives, ranking.false_positives))
    within = np.searchsorted((right + wrong)[1:], HUNDREDTHS + 1e-12, "right")
    thresholds = np.union1d(HUNDREDTHS, ranking.thresholds[np.maximum(within - 1, 0)])[::-1]
    reached = np.searchsorted(-ranking.thresholds, -thresholds, "right")
    return [
        OperatingPoint(
            threshold=threshold,
            flagged=found + false,
            false_positives=false,
            false_negatives=right[-1] - found,
            precision=found / (found + false) if found + false else None,
            recall=found / right[-1] if right[-1] else None,
        )
        for threshold, found, false in zip(thresholds, right[reached], wrong[reached], strict=True)
    ]


def calibration_curve(
    labels: Indices,
    probabilities: Doubles,
    classes: Sequence[str],
    positive: int,
    weights: Doubles | None = None,
) -> CalibrationCurve:
    """Stated against observed frequency: of `positive` for two classes, else of the likeliest."""
    two_classes = len(classes) == 2
    about = np.full(len(labels), positive) if two_classes else probabilities.argmax(axis=1)
    stated = probabilities[np.arange(len(labels)), about]
    bins = np.minimum((stated * CALIBRATION_BINS).astype(np.int64), CALIBRATION_BINS - 1)
    weights = np.ones(len(labels)) if weights is None else weights
    counts = np.bincount(bins)
    filled = counts > 0
    totals = np.bincount(bins, weights)[filled]
    predicted = np.bincount(bins, stated * weights)[filled] / totals
    observed = np.bincount(bins, (labels == about) * weights)[filled] / totals
    return CalibrationCurve(
        label=classes[positive] if two_classes else None,
        predicted=predicted.tolist(),
        observed=observed.tolist(),
        n_rows=counts[filled].tolist(),
        error=float(np.average(np.abs(predicted - observed), weights=totals)),
    )
