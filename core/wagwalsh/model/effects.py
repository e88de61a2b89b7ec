"""What each value of a column does to a wagged model's score: its weights, as curves.

The score is a sum over columns, so a curve holds whatever the other cells are. Only Walsh models
have crosses. The words of a text have no order to draw them in, and are left to `word_weights`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from math import floor, log10
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.records import Count, Record
from wagwalsh.ensembles.scoring import WeightVector
from wagwalsh.errors import WagwalshError
from wagwalsh.features.calendar import DAY_MINUTES, Cycle, readings
from wagwalsh.features.encoding import Feature
from wagwalsh.features.inputs import WORDS
from wagwalsh.features.parts import Choices, Cycles
from wagwalsh.model.model import Model
from wagwalsh.schema.column_reader import UNSEEN

MAX_CATEGORIES = 50
DECIMALS = 5
# Knots are stored in single precision, as distances from their column's origin.
KNOT_DIGITS = 6
# Where training's range is not recorded, a curve spans this many standard deviations each way.
REACH = 3.0
# One turn of each cycle, as rows of its table: by quarter hours, or by days from 1970-01-01.
TURNS: dict[Cycle, list[int]] = {
    "hour": [*range(0, DAY_MINUTES, 15), DAY_MINUTES - 1],
    "day of month": [*range(31)],
    "season": [*range(365)],
}

Kind = Literal["number", "date", "time", "category"]


class EffectCurve(Record):
    """What a column, or a part of one, adds to the average training row's score, in log odds.

    Of two classes only the second has a score. Of many, each has, and their effects sum to 0.
    """

    column: str
    part: str | None = Field(
        default=None,
        description="What is read in place of the cell, such as `hour`, `since opened` or `has a`. "
        "`day of month` is given for a month of 31 days, and `day of year` for a year of 365.",
    )
    kind: Kind = Field(
        description="What the positions are. A date counts days since 1970, and a time seconds."
    )
    knots: list[float] = Field(
        description="The positions, ascending, unless they are categories. The curve is straight "
        "between them, and level from the outer ones to the ends of training's range."
    )
    categories: list[str] = Field(
        description="The positions, if they are categories. Of many, those of the largest effects."
    )
    n_categories: Count = Field(description="How many have an effect of their own, listed or not.")
    effects: list[list[float]] = Field(description="For each class, the effect at each position.")
    empty: list[float] = Field(description="For each class, the effect of an empty cell.")
    had_missing: bool = Field(description="Whether training had empty cells to learn `empty` from.")
    unseen: list[float] = Field(
        description="For each class, the effect of any other category. Empty for other kinds."
    )


def weight_vector(model: Model) -> WeightVector:
    if (vector := model.classifier.scorer.weight_vector) is None:
        raise WagwalshError(
            f"Only a wagged_slp model has one weight vector, and this one is "
            f"{model.info.algorithm}. Its Walsh spectrum gives each member's weight."
        )
    return vector


def effect_curves(model: Model, max_categories: int | None = MAX_CATEGORIES) -> list[EffectCurve]:
    """A wagged model's curves: columns by held-out importance, and their parts by height.

    A text's words have none, nor has a column that the model does not read.
    """
    terms, curves = _Terms(model), []
    for axes in _axes(model, terms):
        if any(position in terms for position in axes):
            curves.append(_curve(model, terms, axes, max_categories))
    ranks = {entry.column: rank for rank, entry in enumerate(model.info.report.importance)}
    return sorted(curves, key=lambda curve: (ranks[curve.column], -_height(curve)))


def _height(curve: EffectCurve) -> float:
    return max((max(own) - min(own) for own in curve.effects if own), default=0)


class _Term(NamedTuple):
    feature: Feature
    mean: float
    weights: Doubles


class _Terms:
    """The terms of the score, by the position in a decoded row of the input that they read."""

    def __init__(self, model: Model) -> None:
        weights, encoding = weight_vector(model).weights, model.classifier.encoding
        self._origin, self._n_scores = encoding.origin, weights.shape[1]
        self._terms: defaultdict[int, list[_Term]] = defaultdict(list)
        for term in zip(encoding.describe(), model.reference.tolist(), weights, strict=False):
            self._terms[term[0].column].append(_Term(*term))
        for feature, own in subject_features(model):
            self._terms[feature.column].append(_Term(feature, 0, own))

    def __contains__(self, position: int) -> bool:
        return bool(self._terms[position])

    def features(self, position: int, kind: str) -> list[Feature]:
        return [term.feature for term in self._terms[position] if term.feature.kind == kind]

    def effects(self, position: int, values: Doubles) -> Doubles:
        """(scores, values)"""
        total = np.zeros((self._n_scores, len(values)))
        for feature, mean, weights in self._terms[position]:
            raw = _raw(feature, values, self._origin[position])
            total += np.outer(weights, (raw - feature.centre) * feature.scale - mean)
        # Softmax ignores what all classes gain alike.
        return total - total.mean(axis=0) if self._n_scores > 1 else total


def subject_features(model: Model) -> Iterator[tuple[Feature, Doubles]]:
    """What is known of each subject, as one more rate for each score, and that rate's weights."""
    if model.memory is None:
        return
    position, offsets = int(model.memory.columns[0]), model.memory.offsets[:-1]
    by_score = offsets.T if offsets.shape[1] > 2 else np.diff(offsets).T
    rates = np.zeros((len(by_score), len(model.schema.columns[position].categories)), np.float32)
    rates[:, model.memory.keys] = by_score
    for own, weights in zip(rates, np.eye(len(rates)), strict=True):
        yield Feature(position, "rate", centre=0, scale=1, rates=own), weights


def _raw(feature: Feature, values: Doubles, fill: float) -> Doubles:
    is_empty = np.isnan(values)
    if feature.kind == "range":
        return np.asarray(np.clip(np.where(is_empty, fill, values), feature.low, feature.high))
    if feature.rates is not None:
        codes = np.where(is_empty, UNSEEN, values).astype(np.int64)
        return np.pad(feature.rates, 1).take(codes + 1, mode="clip").astype(np.float64)
    return 1.0 * (is_empty if feature.kind == "missing" else values == feature.category)


def _axes(model: Model, terms: _Terms) -> Iterator[Mapping[int, Doubles]]:
    """For each curve, the values that inputs take along it. The first input's are its positions.

    A cycle is read as a number and two waves, which mean nothing apart and so share a curve.
    """
    described = model.inputs.described
    places = {(found.column, found.part): position for position, found in enumerate(described)}
    cycles = [
        {places[part.column, found.name]: found.table[TURNS[cycle]] for found in readings(cycle)}
        for part in model.inputs.parts
        if isinstance(part, Cycles)
        for cycle in part.cycles
        if cycle in TURNS
    ]
    yield from cycles
    drawn, ranges = {position for cycle in cycles for position in cycle}, _ranges(model)
    for position, found in enumerate(described):
        if position in drawn or (found.part or "").startswith(WORDS):
            continue
        if found.role == "category":
            yield {position: np.arange(len(found.categories), dtype=np.float64)}
        else:
            yield {position: _knots(model, position, terms.features(position, "range"), ranges)}


def _ranges(model: Model) -> dict[int, tuple[float, float]]:
    """The least and greatest training value of each input, where the model records them."""
    ranges = {}
    if watched := model.distributions:
        for position, points, bins in watched.each():
            counts = watched.counts[0, bins]
            met = points[counts[1:-1:2] > 0]
            if len(met) and not counts[0] and not counts[-2]:
                ranges[position] = (float(met[0]), float(met[-1]))
    return ranges | {j: own.range for j, own in enumerate(model.schema.columns) if own.range}


def _knots(
    model: Model, position: int, ramps: list[Feature], ranges: Mapping[int, tuple[float, float]]
) -> Doubles:
    encoding = model.classifier.encoding
    origin, reach = float(encoding.origin[position]), REACH * float(encoding.unit[position])
    low, high = ranges.get(position, (origin - reach, origin + reach))
    ends = [_rounded(end or 0, origin) for ramp in ramps for end in (ramp.low, ramp.high)]
    return np.unique(np.clip(ends or [low], low, high))


def _rounded(knot: float, origin: float) -> float:
    """So that an age of 22 does not come back as 21.9999998."""
    distance = abs(knot - origin)
    return round(knot, KNOT_DIGITS - 1 - floor(log10(distance))) + 0.0 if distance else knot


def _curve(
    model: Model, terms: _Terms, axes: Mapping[int, Doubles], max_categories: int | None
) -> EffectCurve:
    [(first, positions), *_] = axes.items()
    found, kind = model.inputs.described[first], _kind(model, first)
    # After the positions come an empty cell, and a new category.
    ends = [0.0 if _is_of_choices(model, first) else np.nan, UNSEEN]
    total = np.sum([terms.effects(j, np.append(own, ends)) for j, own in axes.items()], axis=0)
    total = total.round(DECIMALS)
    shown, n_categories = np.arange(len(positions)), 0
    if kind == "category":
        # One that the model cannot tell from a new category says nothing.
        shown = np.flatnonzero((total[:, :-2] != total[:, -1:]).any(axis=0))
        n_categories, largest_first = len(shown), np.argsort(-np.abs(total[:, shown]).max(axis=0))
        shown = np.sort(shown[largest_first[:max_categories]])
    return EffectCurve(
        column=found.column,
        part=found.part,
        kind=kind,
        knots=[] if kind == "category" else positions.tolist(),
        categories=[found.categories[code] for code in shown.tolist() if kind == "category"],
        n_categories=n_categories,
        effects=total[:, shown].tolist(),
        empty=total[:, -2].tolist(),
        had_missing=bool(terms.features(first, "missing")),
        unseen=total[:, -1].tolist() if kind == "category" else [],
    )


def _kind(model: Model, position: int) -> Kind:
    found = model.inputs.described[position]
    column = model.schema.columns[model.schema.positions[found.column]]
    if found.role == "category":
        return "category"
    if column.form == "time" and (found.other or not found.part):
        return "time"
    return "date" if column.kind == "date" and not found.part else "number"


def _is_of_choices(model: Model, position: int) -> bool:
    """Whether the input counts a cell's choices, of which an empty cell has none."""
    found = model.inputs.described[position]
    return found.part is not None and any(
        isinstance(part, Choices) and part.column == found.column for part in model.inputs.parts
    )
