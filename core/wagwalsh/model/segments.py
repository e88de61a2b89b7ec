"""A wagged model's logits for many rows, without forming the ramps.

A column's ramps times their weights add up to one broken line. So a cell needs only the slope and
intercept of the segment that it falls in: one product, where the encoding makes a dozen features.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.ensembles.scoring import BLOCK_CELLS, Classifier, logits_to_probabilities
from wagwalsh.features.encoding import Encoding

# With fewer rows, fewer ramps to a column or more classes, the plain way is as quick.
MIN_ROWS = 64
MIN_RAMPS = 4
MAX_CLASSES = 8
# Knots are counted in one byte.
MAX_KNOTS = 255


@dataclass(frozen=True, eq=False)
class Segments:
    encoding: Encoding
    columns: Indices
    """The columns that have ramps."""
    knots: Singles
    """(most knots, columns, 1) Each column's, ascending, and padded with infinity."""
    slopes: Doubles
    intercepts: Doubles
    """Both (columns * (most knots + 1), outputs): a column's segments in turn."""
    rest: Encoding
    """The features that are not ramps."""
    rest_weights: Doubles
    """(rest's features + 1, outputs) The bias is last."""

    @classmethod
    def of(cls, classifier: Classifier) -> Self | None:
        """None for a model that would gain nothing."""
        encoding, vector = classifier.encoding, classifier.scorer.weight_vector
        columns, counts = np.unique(encoding.ramp_columns, return_counts=True)
        if vector is None or not vector.gives_logits or not len(columns):
            return None
        if (
            vector.weights.shape[1] > MAX_CLASSES
            or counts.mean() < MIN_RAMPS
            or 2 * counts.max() > MAX_KNOTS
        ):
            return None
        lines = [_broken_line(encoding, vector.weights, column) for column in columns]
        width = max(len(knots) for knots, _, _ in lines)
        all_knots = np.full((width, len(columns), 1), np.inf, np.float32)
        tables = np.zeros((2, len(columns), width + 1, vector.weights.shape[1]))
        for place, (knots, slopes, intercepts) in enumerate(lines):
            all_knots[: len(knots), place, 0] = knots
            tables[:, place, : len(knots) + 1] = slopes, intercepts
        slopes, intercepts = tables.reshape(2, -1, tables.shape[-1])
        after = slice(len(encoding.ramp_columns), None)
        rest = encoding.select(np.arange(encoding.n_features)[after])
        return cls(encoding, columns, all_knots, slopes, intercepts, rest, vector.weights[after])

    def probabilities(self, values: Doubles) -> Doubles:
        widest = max(len(self.columns) * self.slopes.shape[1], self.rest.n_features)
        step = max(MIN_ROWS, BLOCK_CELLS // widest)
        blocks = (values[start : start + step] for start in range(0, len(values), step))
        return logits_to_probabilities(np.concatenate([self._logits(block) for block in blocks]))

    def _logits(self, values: Doubles) -> Doubles:
        scores = self.encoding.scores(values).T[self.columns]
        passed = (scores > self.knots).view(np.uint8).sum(axis=0, dtype=np.uint8)
        segments = passed + np.arange(0, len(self.slopes), len(self.knots) + 1)[:, None]
        terms = self.slopes.take(segments, axis=0, mode="clip")
        terms *= scores[..., None]
        terms += self.intercepts.take(segments, axis=0, mode="clip")
        logits: Doubles = terms.sum(axis=0) + self.rest_weights[-1]
        return logits + self.rest.transform(values) @ self.rest_weights[:-1]


def _broken_line(
    encoding: Encoding, weights: Doubles, column: int
) -> tuple[Singles, Doubles, Doubles]:
    """A column's knots, then the slope and intercept below, between and above them."""
    ramps = np.flatnonzero(encoding.ramp_columns == column)
    low, high = encoding.ramp_low[ramps], encoding.ramp_high[ramps]
    knots = np.unique([low, high])
    starts = np.concatenate([[-np.inf], knots])[:, None]
    rising = (low <= starts) & (starts < high)
    resting = np.where(rising, 0.0, np.where(starts < low, np.minimum(low, high), high))
    per_score = weights[ramps] * encoding.scale[ramps, None]
    return (
        knots,
        rising @ per_score,
        (resting.astype(np.float64) - encoding.centre[ramps]) @ per_score,
    )
