"""Views into a model: its weights, and its Walsh spectrum."""

from dataclasses import replace
from typing import Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.ensembles.spectrum import ClassCounts, Spectrum
from wagwalsh.errors import LimitError, WagwalshError
from wagwalsh.features.encoding import Feature
from wagwalsh.model.effects import EffectCurve, effect_curves, subject_features, weight_vector
from wagwalsh.model.model import Model
from wagwalsh.model.word_weights import HEAVIEST_WORDS, WordWeight, heaviest_words
from wagwalsh.walsh.results import WeightingEffect

MAX_PAIRED_MEMBERS = 3000
Cell = TypeVar("Cell", int, float)


class WeightEntry(BaseModel):
    """One feature, `(raw - centre) * scale`, and its weight in each vector."""

    column: str
    part: str | None = Field(
        default=None,
        description="What is read in place of the cell, such as `hour`, `since opened`, `has a`, "
        "`entry 0`, or `words`, which is a text's score.",
    )
    kind: Literal["range", "missing", "category", "rate"] = Field(
        description="What `raw` is. range: the cell held between `low` and `high` (a date counts "
        "days since 1970). missing: 1 if the cell is empty. category: 1 if the cell is `category`. "
        "rate: the cell's entry in `rates`. Otherwise it is 0."
    )
    category: str | None = None
    low: float | None = None
    high: float | None = None
    fill: float | None = Field(
        default=None, description="For a range: what an empty cell counts as."
    )
    rates: dict[str, float] | None = None
    centre: float
    scale: float
    weights: list[float] = Field(description="One for each of the view's `classes`.")
    spread: list[float] = Field(description="Each weight's standard deviation over the members.")


class WeightsView(BaseModel):
    """A wagged model in full: each class's score is its bias plus weights times features."""

    classes: list[str] = Field(description="The classes that have a vector: of two, the second.")
    link: Literal["sigmoid", "softmax", "vote"] = Field(
        description="What turns scores into probabilities. With `vote`, the members' majority "
        "decides, and these weights are only their mean."
    )
    bias: list[float]
    bias_spread: list[float]
    entries: list[WeightEntry]
    words: list[WordWeight] = Field(
        default_factory=list,
        description=f"Each text column's {HEAVIEST_WORDS} heaviest words each way, heaviest first.",
    )
    effects: list[EffectCurve] = Field(
        default_factory=list,
        description="The same weights as a curve for each column, or part of one, with the most "
        "important column first. The words of a text have none.",
    )


class WalshMember(BaseModel):
    """One member on one two-class question. n_pq counts side-p rows on which it voted q."""

    index: int = Field(description="A member that knows many classes appears once for each.")
    question: int = Field(description="Members with the same number have the same two sides.")
    side0: list[str] = Field(description="With two classes, the commoner.")
    side1: list[str]
    n11: int
    n10: int
    n00: int
    n01: int
    s1: int = Field(description="First-order coefficient: (n11 + n00) - (n01 + n10).")
    weight: float = Field(description="Its Walsh weight.")
    kept: bool = Field(description="False if it was pruned from the stored model.")
    n_rows: int = Field(description="The rows over which its second-order coefficients are summed.")
    gamma: float = Field(description="1 - 2 p0, where p0 is side 0's share of those rows.")


class WalshView(BaseModel):
    """The Walsh spectrum of every trained member. Pairs form only within a question."""

    members: list[WalshMember]
    s2m: float | None = Field(description="The mean of s2 / n_rows over all the model's pairs.")
    s2w: float | None = Field(description="The same, each pair weighted by its mean weight.")
    mean_added_error: float | None = Field(description="The mean of 0.5 (s2 / n_rows + gamma).")
    weighting: WeightingEffect | None = Field(
        default=None, description="What the weights bought. Null for a wagged model."
    )
    s2: list[list[int | None]] | None = Field(
        default=None,
        description="On request: second-order coefficients, in the order of `members`; "
        "null across questions.",
    )
    added_error: list[list[float | None]] | None = Field(
        default=None, description="On request: 0.5 (s2 / n_rows + gamma) for each pair."
    )


def weights_view(model: Model) -> WeightsView:
    """Enough to compute a wagged model's probabilities by hand, unless it reads words."""
    vector, classes = weight_vector(model), model.info.classes
    *weights, bias = vector.weights.tolist()
    *spread, bias_spread = vector.spread.tolist()
    features = model.classifier.encoding.describe()
    return WeightsView(
        classes=classes if len(classes) > 2 else classes[1:],
        link="vote" if not vector.gives_logits else "softmax" if len(classes) > 2 else "sigmoid",
        bias=bias,
        bias_spread=bias_spread,
        entries=[
            *(_entry(model, *row) for row in zip(features, weights, spread, strict=True)),
            *(
                _entry(model, feature, own.tolist(), [0] * len(own))
                for feature, own in subject_features(model)
            ),
        ],
        words=[
            word
            for name in model.inputs.texts
            for word in heaviest_words(model.inputs, name, features, vector.weights)
        ],
        effects=effect_curves(model),
    )


def _entry(
    model: Model, feature: Feature, weights: list[float], spread: list[float]
) -> WeightEntry:
    column = model.inputs.described[feature.column]
    entry = WeightEntry(
        column=column.column,
        part=column.part,
        kind=feature.kind,
        low=feature.low,
        high=feature.high,
        centre=feature.centre,
        scale=feature.scale,
        weights=weights,
        spread=spread,
    )
    if feature.kind == "range":
        entry.fill = float(model.classifier.encoding.origin[feature.column])
    if feature.category is not None:
        entry.category = column.categories[feature.category]
    if feature.rates is not None:
        entry.rates = dict(zip(column.categories, feature.rates.tolist(), strict=False))
    return entry


def question_numbers(spectrum: Spectrum) -> list[int]:
    """The number of each entry's question."""
    numbers: dict[bytes, int] = {}
    return [numbers.setdefault(sides.tobytes(), len(numbers)) for sides in spectrum.sides]


def walsh_view(
    model: Model, *, pairs: bool = False, added_error: bool = False, question: int | None = None
) -> WalshView:
    """The spectrum, with the matrices that are asked for, of all members or of one question's."""
    spectrum, classes = model.spectrum, np.array(model.info.classes, dtype=object)
    questions = question_numbers(spectrum)
    if question is not None and question not in questions:
        raise WagwalshError(f"question must be from 0 to {max(questions)}, not {question}.")
    shown = np.flatnonzero([question in (None, number) for number in questions])
    figures = spectrum.counts._asdict() | {
        "index": spectrum.indices,
        "s1": spectrum.s1,
        "weight": spectrum.weights,
        "kept": spectrum.kept,
        "n_rows": spectrum.n_rows,
        "gamma": spectrum.gamma,
    }
    view = WalshView(
        members=[
            WalshMember(
                question=questions[entry],
                side0=classes[spectrum.sides[entry] < 0].tolist(),
                side1=classes[spectrum.sides[entry] > 0].tolist(),
                **{name: by_entry[entry].item() for name, by_entry in figures.items()},
            )
            for entry in shown.tolist()
        ],
        s2m=spectrum.s2m,
        s2w=spectrum.s2w,
        mean_added_error=spectrum.mean_added_error,
        weighting=model.info.report.weighting,
    )
    if not (pairs or added_error):
        return view
    if len(shown) > MAX_PAIRED_MEMBERS:
        raise LimitError(
            f"The spectrum has {len(shown):,} members, and matrices of pairs are given for at most "
            f"{MAX_PAIRED_MEMBERS:,}. Ask for one `question` at a time."
        )
    if question is not None:
        spectrum = _one_question(spectrum, np.array(questions), question)
    if pairs:
        view.s2 = _with_nulls(spectrum.s2, int)
    if added_error:
        view.added_error = _with_nulls(spectrum.added_error, float)
    return view


def _one_question(spectrum: Spectrum, questions: Indices, question: int) -> Spectrum:
    """Questions are numbered in order of first appearance, which is also that of their pairs."""
    sizes, own = np.bincount(questions), questions == question
    n_pairs = sizes * (sizes - 1) // 2
    return replace(
        spectrum,
        counts=ClassCounts(*(counts[own] for counts in spectrum.counts)),
        pairs=spectrum.pairs[n_pairs[:question].sum() :][: n_pairs[question]],
        **{name: getattr(spectrum, name)[own] for name in ("weights", "kept", "sides", "indices")},
    )


def _with_nulls(matrix: Doubles, kind: type[Cell]) -> list[list[Cell | None]]:
    defined = ~np.isnan(matrix)
    cells = np.full(matrix.shape, None)
    cells[defined] = matrix[defined].astype(kind)
    rows: list[list[Cell | None]] = cells.tolist()
    return rows
