"""The held-out predictions as a table that can be set beside the original."""

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.model.decision import Decision

if TYPE_CHECKING:  # Choosing a threshold reads the table, and should not wait for numba to load.
    from wagwalsh.tables.table import Table
    from wagwalsh.training.data import TrainingData
    from wagwalsh.training.validation import HeldOut


def held_out_frame(
    table: "Table", data: "TrainingData", held_out: "HeldOut", decision: Decision
) -> pl.DataFrame:
    """In the table's order, with its identifier columns. `row`, `fold` and `group` count from 1."""
    order = np.argsort(held_out.rows)
    rows, probabilities = held_out.rows[order], held_out.probabilities[order]
    answers = {
        "row": data.row_numbers[rows] + 1,
        "fold": held_out.fold[order] + 1,
        "actual": pl.Series(data.classes).gather(data.labels[rows]),
        **_labelled(probabilities, decision, data.classes),
        **dict(zip(_probability_names(data.classes), probabilities.T, strict=True)),
    }
    if data.groups is not None:
        answers["group"] = data.groups[rows] + 1
    if data.weights is not None:
        answers["weight"] = data.weights[rows]
    columns = {}
    for column in table.profile.columns:
        if column.kind == "id":
            name = column.name
            while name in answers or name in columns:
                name += "_"
            columns[name] = table.text([column.name]).to_series().gather(data.row_numbers[rows])
    return pl.DataFrame(columns | answers)


class HeldOutRows(NamedTuple):
    """All that the metrics were computed from, in the order that training had it."""

    labels: Indices
    probabilities: Doubles
    folds: Indices
    groups: Indices | None
    weights: Doubles | None

    @classmethod
    def read(cls, frame: pl.DataFrame, classes: list[str]) -> Self:
        """From a `held_out_frame`, whose numbers may have become text."""
        # Identifiers come before `row`, and one of them may be called `group` or `weight`.
        own = frame[:, frame.columns.index("row") :]
        own = own[np.argsort(own["fold"].cast(pl.Int64).to_numpy(), kind="stable")]
        labels = own["actual"].cast(pl.String).replace_strict(classes, range(len(classes)))
        return cls(
            labels.to_numpy(),
            _probabilities(own, classes),
            own["fold"].cast(pl.Int64).to_numpy() - 1,
            own["group"].cast(pl.Int64).to_numpy() - 1 if "group" in own else None,
            own["weight"].cast(pl.Float64).to_numpy() if "weight" in own else None,
        )


def relabelled(frame: pl.DataFrame, decision: Decision, classes: list[str]) -> pl.DataFrame:
    """A `held_out_frame` under another rule."""
    return frame.with_columns(**_labelled(_probabilities(frame, classes), decision, classes))


def _labelled(
    probabilities: Doubles, decision: Decision, classes: list[str]
) -> dict[str, pl.Series]:
    labels = decision.apply(probabilities, classes)
    return {
        "prediction": pl.Series(classes).gather(labels),
        "confidence": pl.Series(probabilities[np.arange(len(labels)), labels]),
    }


def _probability_names(classes: list[str]) -> list[str]:
    return [f"probability_{name}" for name in classes]


def _probabilities(frame: pl.DataFrame, classes: list[str]) -> Doubles:
    names = _probability_names(classes)
    return np.column_stack([frame[name].cast(pl.Float64).to_numpy() for name in names])
