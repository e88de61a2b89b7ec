"""Options for training and reading as keywords, as `train` takes them here and in the client."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

from wagwalsh.errors import TrainingError
from wagwalsh.model.algorithms import ALGORITHMS, Algorithm, Preset
from wagwalsh.schema.cells import cell_text
from wagwalsh.schema.dates import DateOrder
from wagwalsh.schema.labels import Label
from wagwalsh.schema.names import nearest
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh.training.spec import TrainingSpec, validated
from wagwalsh.wagging.monotone import Direction
from wagwalsh.walsh.results import SweepGrid

Spec = TrainingSpec | Mapping[str, Any] | str
"""A TrainingSpec, its fields, or just the target's name."""


class ReadKeywords(TypedDict, total=False):
    """The fields of `ReadOptions`, for editors and type checkers."""

    separator: str
    quote: Literal["double", "single", "none"]
    encoding: str
    header: bool
    start_line: int
    names: Sequence[str]
    rename_duplicates: bool
    ragged: Literal["refuse", "skip", "pad"]
    sheet: str | int
    missing: Sequence[str | float]
    decimal: Literal[".", ","]
    date_order: DateOrder
    case_sensitive: bool
    kinds: Mapping[str, Kind]


class TrainingKeywords(ReadKeywords, total=False):
    """Those, and the fields of `TrainingSpec`."""

    target: str
    algorithm: Literal["auto", Algorithm]
    preset: Preset
    params: Mapping[str, Any]
    seed: int
    cv_folds: int
    columns: Sequence[str]
    drop: Sequence[str]
    group_column: str
    time_column: str
    weight_column: str
    monotone: Mapping[str, Direction]
    positive_class: Label
    threshold: float
    class_weight: Literal["balanced"] | Mapping[Any, float]
    sweep: SweepGrid | Mapping[str, Any]
    bias_variance: bool


def split_keywords(
    spec: Spec | None, keywords: Mapping[str, Any]
) -> tuple[TrainingSpec, ReadOptions]:
    """What to train, and how to read the table. A keyword replaces the same field of `spec`."""
    _check_names(keywords, TrainingKeywords.__optional_keys__)
    reading = {name: keywords[name] for name in keywords if name in ReadOptions.model_fields}
    given = {name: keywords[name] for name in keywords if name not in reading}
    if isinstance(spec, TrainingSpec):
        given = {name: getattr(spec, name) for name in TrainingSpec.model_fields} | given
    elif isinstance(spec, Mapping):
        given = {**spec, **given}
    elif spec is not None:
        if "target" in given:
            raise TrainingError("The `target` is given twice.", fields=["target"])
        given["target"] = spec
    if "target" not in given:
        raise TrainingError('Name the column to predict, as in target="churn".', fields=["target"])
    return validated(TrainingSpec, _with_labels_as_text(given)), read_keywords(reading)


def read_keywords(keywords: Mapping[str, Any]) -> ReadOptions:
    _check_names(keywords, ReadKeywords.__optional_keys__)
    return validated(ReadOptions, keywords, "reading")


def _with_labels_as_text(given: dict[str, Any]) -> dict[str, Any]:
    """Callers name a class as their frame holds it, such as True or NumPy's 1."""
    if (label := given.get("positive_class")) is not None:
        given["positive_class"] = cell_text(label)
    if isinstance(weights := given.get("class_weight"), Mapping):
        given["class_weight"] = {cell_text(label): weights[label] for label in weights}
    return given


def _check_names(keywords: Mapping[str, Any], known: frozenset[str]) -> None:
    for name in keywords.keys() - known:
        hint = f"The nearest is `{nearest(name, sorted(known))}`."
        if any(name in algorithm.params.model_fields for algorithm in ALGORITHMS.values()):
            hint = f'An algorithm takes it in `params`, as in params={{"{name}": ...}}.'
        raise TrainingError(f"There is no option `{name}`. {hint}")
