"""The inputs of one fit: the texts that it scores, and the columns that it therefore needs."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wagwalsh.common.arrays import Doubles
from wagwalsh.features.inputs import Inputs
from wagwalsh.features.parts import Gap
from wagwalsh.features.parts_fit import Snapshot
from wagwalsh.features.words_fit import FittedWords
from wagwalsh.training.data import TrainingData


@dataclass(frozen=True, eq=False)
class Design:
    inputs: Inputs
    scores: Mapping[str, FittedWords]

    @classmethod
    def of(
        cls, data: TrainingData, scores: Mapping[str, FittedWords], kept: Collection[str] = ()
    ) -> "Design":
        """An optional column is taken if it has a score, or is among the `kept`."""
        unused = data.optional - {*scores, *kept}
        columns = [column for column in data.schema.columns if column.name not in unused]
        schema = data.schema.with_columns(columns or data.schema.columns)
        scores = {name: scores[name] for name in schema.names if name in scores}
        return cls(Inputs(schema, data.parts, {n: own.words for n, own in scores.items()}), scores)

    @cached_property
    def options(self) -> dict[str, Any]:
        """The arguments that tell an estimator what its columns are."""
        return {
            "categorical_features": self.inputs.having("category"),
            "linear_features": self.inputs.having("linear"),
            "time_features": self.inputs.having("time"),
        }

    def position(self, name: str, snapshot: Snapshot | None) -> int:
        """Of the input by which the members see a column's own value."""
        if snapshot and name in snapshot.dates:
            [count] = Gap(column=name, since=snapshot.column).inputs()
            return self.inputs.described.index(count)
        return self.inputs.schema.positions[name]

    def values(self, data: TrainingData) -> Doubles:
        """The inputs of rows that the fit did not learn from."""
        scores = [own.by_text[data.texts[name].codes] for name, own in self.scores.items()]
        return self._joined(data, scores)

    def training_values(self, data: TrainingData) -> Doubles:
        """The inputs of the rows that this design was chosen on."""
        values = self._joined(data, [own.out_of_fold for own in self.scores.values()])
        hidden = data.masked.union(data.snapshot.dates if data.snapshot else ())
        masked = [name in hidden and part is None for name, part, *_ in self.inputs.described]
        return np.where(masked, np.nan, values) if any(masked) else values

    def _joined(self, data: TrainingData, scores: list[Doubles]) -> Doubles:
        if len(self.inputs.described) == len(self.inputs.schema.columns) == data.values.shape[1]:
            return data.values
        kept = [data.schema.positions[name] for name in self.inputs.schema.names]
        return np.hstack([data.values[:, kept], data.part_values, *scores])
