"""Choosing an encoding from training rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles
from wagwalsh.common.threads import parallel_map, row_blocks
from wagwalsh.errors import TrainingError
from wagwalsh.features import target_encoding
from wagwalsh.features.encoding import SCORE_LIMIT, Encoding
from wagwalsh.features.row_weights import draw, within_classes
from wagwalsh.features.sampling import assign_folds
from wagwalsh.features.target_encoding import Encoder, fit_target_encoding

EncodingStyle = Literal["piecewise", "standard"]
Ramps = tuple[float, float, list[tuple[float, float, float]]]
"""A column's origin and unit, and each ramp's low, high and scale."""

# Knots and means are estimated from a sample of this many rows.
SAMPLE_ROWS = 20_000
# A column with more categories keeps indicators for the commonest, and is target-encoded.
MAX_INDICATORS = 48
# There, a rarer category gets no indicator. A row's encoding leaves out its own label, so a model
# that also knows the category can read that label back, even on the rows that calibrate it.
MIN_INDICATOR_ROWS = 25
# Up to here, each member can have target encodings of its own.
SMALL_ROWS = 1000
# Pieces are cut back on wide tables so that ramps stay within this many features.
RAMP_BUDGET = 1024
# The standard style one-hots every category, so its width needs a limit.
MAX_STANDARD_FEATURES = 10_000
SCORE_CLIP = 3.0
# Squares of values up to here still fit a double.
MAX_VALUE = 1e150


@dataclass(frozen=True)
class TrainingSet:
    """Training rows with their encoding. Features are made on demand, to bound memory."""

    encoding: Encoding
    values: Doubles
    labels: Indices
    n_classes: int
    groups: Indices | None
    out_of_fold_rates: Singles
    """(rows, lookups and crosses) Each row's target encoding, from the other folds."""
    ramp_sets: Indices
    """(ramps,) Which of several numbers of pieces each ramp was cut for."""
    uncrossed: Sequence[int] = ()
    """Columns whose exact values new rows will not repeat."""
    weights: Doubles | None = None
    """How many rows each stands for, in losses and calibration."""
    rate_makers: Sequence[Callable[[Mask], Singles]] = ()
    """Each makes some of `out_of_fold_rates` again, with some rows hidden. Only if `is_small`."""

    @property
    def is_small(self) -> bool:
        return len(self.labels) <= SMALL_ROWS

    def blind_to(self, hidden: Mask) -> "TrainingSet":
        """The same rows, with target encodings that owe nothing to the `hidden` rows' labels.

        A network can learn a small table's totals by heart. A held-out row's rate is its total
        less its own label, so the network would read that label back and seem better than it is.
        """
        if not self.rate_makers:
            return self
        rates = np.hstack([make(hidden) for make in self.rate_makers])
        return replace(self, out_of_fold_rates=rates)

    @property
    def learning_weights(self) -> Doubles | None:
        """The weights for members that are calibrated afterwards."""
        return None if self.weights is None else within_classes(self.weights, self.labels)

    def features(self, rows: Indices | slice = slice(None)) -> Singles:
        """Row-major features of these training rows."""
        encoding, rates = self.encoding, self.out_of_fold_rates[rows]
        features = np.empty((len(rates), encoding.n_features), np.float32)
        features[:, : encoding.blocks[3].stop] = self._without_crosses.transform(self.values[rows])
        encoded = slice(encoding.blocks[3].start, None)
        features[:, encoded] = (rates - encoding.centre[encoded]) * encoding.scale[encoded]
        return features

    @cached_property
    def _without_crosses(self) -> Encoding:
        """Training rows have their crosses already, and need not look them up."""
        encoding, kept = self.encoding, slice(self.encoding.blocks[3].stop)
        return replace(
            encoding, crosses=None, centre=encoding.centre[kept], scale=encoding.scale[kept]
        )

    def features_of_set(self, ramp_set: int) -> Indices:
        """One set of ramps, and every feature that is not a ramp."""
        others = np.arange(len(self.ramp_sets), self.encoding.n_features)
        return np.append(np.flatnonzero(self.ramp_sets == ramp_set), others)

    def select(self, features: Indices) -> "TrainingSet":
        ramp_sets = self.ramp_sets[features[features < len(self.ramp_sets)]]
        return replace(self, encoding=self.encoding.select(features), ramp_sets=ramp_sets)

    def rescaled(self, factors: Singles | Doubles) -> "TrainingSet":
        """The same rows, with each feature multiplied by its factor."""
        scale = (self.encoding.scale * factors).astype(np.float32)
        return replace(self, encoding=replace(self.encoding, scale=scale))


def fit_encoding(
    values: Doubles,
    labels: Indices | None = None,
    *,
    categorical: Sequence[int] = (),
    linear: Sequence[int] = (),
    times: Sequence[int] = (),
    style: EncodingStyle = "piecewise",
    pieces: Sequence[int] = (),
    groups: Indices | None = None,
    weights: Doubles | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> TrainingSet:
    """Fit an encoding to `values`, whose `categorical` columns hold codes.

    standard: standard scores and 0/1 indicators, as in the papers.
    piecewise: each numeric column is cut at its quantiles into ramps that rise by 1, beside its
    clipped standard score, once for each number of `pieces`. Every feature has mean 0.
    Without labels there is no target encoding.

    In either style a `linear` column is its standard score alone, and the features of `times`
    stop rising at the latest training value.
    """
    rng = np.random.default_rng(seed)
    n_rows, n_columns = values.shape
    sampled: Indices | slice = slice(None)
    learning = weights if weights is None or labels is None else within_classes(weights, labels)
    if learning is not None:
        sampled = draw(learning, min(n_rows, SAMPLE_ROWS), rng)
    elif n_rows > SAMPLE_ROWS:
        sampled = np.sort(rng.choice(n_rows, SAMPLE_ROWS, replace=False))
    sample = values[sampled]
    coded = set(categorical)
    pieces = pieces or [min(default_pieces(n_rows), affordable_pieces(n_columns - len(coded)))]
    standard = style == "standard"

    origin, unit = np.zeros(n_columns), np.ones(n_columns)
    ramps: list[tuple[int, float, float, float, int]] = []
    indicators: list[tuple[int, int]] = []
    lookups: list[tuple[int, Singles]] = []
    out_of_fold_rates = [np.empty((n_rows, 0), np.float32)]
    rate_makers = []
    for column in range(n_columns):
        if column in coded:
            codes = _codes(values[:, column], column)
            counts = np.bincount(codes[codes >= 0])
            indicators += [(column, code) for code in _indicated(counts, standard)]
            if labels is not None and not standard and np.count_nonzero(counts) > MAX_INDICATORS:
                folds = assign_folds(labels, groups, target_encoding.FOLDS, rng)
                encode = partial(fit_target_encoding, codes, labels, folds, rng, learning)
                by_code, by_row = encode()
                if n_rows <= SMALL_ROWS:
                    rate_makers.append(partial(_log_odds, encode))
                lookups += [(column, rates) for rates in by_code.log_odds.T]
                out_of_fold_rates.append(by_row.log_odds)
            continue
        cells = sample[:, column]
        if not isinstance(sampled, slice) and not np.fmax.reduce(cells) > np.fmin.reduce(cells):
            cells = values[:, column]  # the sample may have missed a rare value
        cells = np.sort(cells[~np.isnan(cells)]).clip(-MAX_VALUE, MAX_VALUE)
        if len(cells) == 0 or cells[0] == cells[-1]:
            continue
        for ramp_set, n_pieces in enumerate(pieces):
            is_cut = not standard and column not in linear
            origin[column], unit[column], found = (
                _piecewise(cells, n_pieces) if is_cut else _standard(cells)
            )
            top = (cells[-1] - origin[column]) / unit[column] if column in times else np.inf
            ramps += [(column, low, min(high, top), scale, ramp_set) for low, high, scale in found]

    empty = np.isnan(values)
    flag_columns = np.flatnonzero(empty.any(axis=0) & ~empty.all(axis=0))
    sizes = np.array([len(rates) for _, rates in lookups], np.int64)
    n_unit_features = len(flag_columns) + len(indicators) + len(lookups)
    n_features = len(ramps) + n_unit_features
    if standard and n_features > MAX_STANDARD_FEATURES:
        raise TrainingError(
            f"One-hot encoding would make {n_features:,} features, and the most is "
            f"{MAX_STANDARD_FEATURES:,}. Leave out columns with many categories, or use the "
            "piecewise encoding."
        )
    encoding = Encoding(
        origin=origin,
        unit=unit,
        ramp_columns=_field(ramps, 0, np.int64),
        ramp_low=_field(ramps, 1, np.float32),
        ramp_high=_field(ramps, 2, np.float32),
        flag_columns=flag_columns,
        indicator_columns=_field(indicators, 0, np.int64),
        indicator_codes=_field(indicators, 1, np.int64),
        lookup_columns=_field(lookups, 0, np.int64),
        lookup_starts=np.cumsum(sizes) - sizes,
        lookup_sizes=sizes,
        lookup_table=np.concatenate([np.empty(0, np.float32), *(rates for _, rates in lookups)]),
        centre=np.zeros(n_features, np.float32),
        scale=np.concatenate([_field(ramps, 3, np.float32), np.ones(n_unit_features, np.float32)]),
    )
    if not standard:
        means = feature_means(encoding, sample, n_jobs) / encoding.scale
        encoding = replace(encoding, centre=means.astype(np.float32))
    if labels is None:
        labels = np.zeros(n_rows, np.int64)
    n_classes, ramp_sets = int(labels.max()) + 1, _field(ramps, 4, np.int64)
    rates = np.hstack(out_of_fold_rates)
    return TrainingSet(
        encoding,
        values,
        labels,
        n_classes,
        groups,
        rates,
        ramp_sets,
        [*linear, *times],
        weights,
        rate_makers,
    )


def default_pieces(n_rows: int) -> int:
    """More rows support more pieces: 4 at 250 rows, 8 at 2,000, 16 from 16,000."""
    return int(np.clip(round(np.cbrt(n_rows / 4)), 1, 16))


def affordable_pieces(n_numeric: int) -> int:
    return max(1, RAMP_BUDGET // max(1, n_numeric))


def feature_means(encoding: Encoding, values: Doubles, n_jobs: int | None = None) -> Doubles:
    """Each feature's mean over these rows, which are encoded a block at a time."""

    def sums(rows: slice) -> Doubles:
        return np.asarray(encoding.transform(values[rows]).sum(axis=0, dtype=np.float64))

    blocks = row_blocks(len(values), encoding.n_features)
    return np.asarray(sum(parallel_map(sums, blocks, n_jobs), np.zeros(1)) / len(values))


def _log_odds(encode: Encoder, hidden: Mask) -> Singles:
    return encode(hidden)[1].log_odds


def _field(records: Sequence[tuple[Any, ...]], index: int, dtype: DTypeLike) -> NDArray[Any]:
    return np.array([record[index] for record in records], dtype)


def _codes(cells: Doubles, column: int) -> Indices:
    """Integer codes, with -1 for an empty cell."""
    codes = np.where(np.isnan(cells), -1.0, cells)
    if ((codes != np.floor(codes)) | (codes < -1) | (codes > 2**24)).any():
        raise TrainingError(
            f"Column {column} is named as categorical, so it must hold codes 0, 1, 2, ... or NaN."
        )
    return codes.astype(np.int64)


def _indicated(counts: Indices, every: bool) -> list[int]:
    seen = np.flatnonzero(counts)
    if not every and len(seen) > MAX_INDICATORS:
        commonest = np.argsort(-counts, kind="stable")[: MAX_INDICATORS // 2]
        seen = np.sort(commonest[counts[commonest] >= MIN_INDICATOR_ROWS])
    return [int(code) for code in seen]


def _standard(cells: Doubles) -> Ramps:
    return float(cells.mean()), float(cells.std()) or 1.0, [(-SCORE_LIMIT, SCORE_LIMIT, 1.0)]


def _piecewise(cells: Doubles, pieces: int) -> Ramps:
    """`cells` are sorted, and vary. Several pieces follow a clipped standard score."""
    last = len(cells) - 1
    # The outer knots stand just inside the extremes, so that an outlier cannot flatten a piece.
    trim = max(1, last // 200) if last >= 20 else 0
    if cells[trim] == cells[last - trim]:
        trim = 0
    inner = cells[trim : last - trim + 1]
    knots = np.unique(inner[np.linspace(0, len(inner) - 1, pieces + 1).round().astype(int)])
    if len(knots) <= pieces:
        # Ties used up some quantiles, as in a column of mostly zeros: cut the rest of it too.
        rest = inner[knots[np.searchsorted(knots, inner)] != inner]
        spare = min(len(rest), (pieces + 2 - len(knots)) // 2)
        places = (np.arange(spare) + 0.5) * len(rest) / max(1, spare)
        knots = np.union1d(knots, rest[places.astype(int)])
    origin = float(cells[last // 2])
    unit = float(inner.std()) or 1.0
    edges = np.unique(((knots - origin) / unit).astype(np.float32)).astype(np.float64)
    ramps = [
        (low, high, 1 / (high - low))
        for low, high in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True)
        if high - low > 1e-30
    ]
    if len(ramps) > 1:
        middle = (float(inner.mean()) - origin) / unit
        ramps.insert(0, (middle - SCORE_CLIP, middle + SCORE_CLIP, 0.5))
    return origin, unit, ramps
