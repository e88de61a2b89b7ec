"""All that an encoding reads of a row: its columns' values, their parts, and its texts' scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices
from wagwalsh.errors import ModelFileError
from wagwalsh.features.calendar import Role
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.parts import Gap, Input, Part, Source
from wagwalsh.features.words import WordScores
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.decoder import CellsOf, Decoder

WORDS = "words"


@dataclass(frozen=True, eq=False)
class Inputs:
    schema: Schema
    parts: Sequence[Part] = ()
    texts: Mapping[str, WordScores] = field(default_factory=dict)
    """By column, in the schema's order."""

    @cached_property
    def described(self) -> list[Input]:
        """In the order of a decoded row's values."""
        described = [_own_input(column) for column in self.schema.columns]
        described += [found for part in self.parts for found in part.inputs()]
        for name, words in self.texts.items():
            numbers = [f" {output}" for output in range(words.n_outputs)]
            endings = numbers if len(numbers) > 1 else [""]
            described += [Input(name, WORDS + ending, "linear") for ending in endings]
        return described

    @cached_property
    def splits_cells(self) -> bool:
        """Whether some cells are taken apart, into words or into the entries of a list."""
        return bool(self.texts) or any(column.holds_lists for column in self.schema.columns)

    def having(self, role: Role) -> list[int]:
        return [j for j, found in enumerate(self.described) if found.role == role]

    def columns_read(self, encoding: Encoding) -> Indices:
        """(4, features) The columns behind each feature: a cross reads two inputs, and a gap reads
        two columns. A feature of one column names it four times."""
        place = self.schema.positions
        pairs = [
            (place[found.column], place[found.other or found.column]) for found in self.described
        ]
        return np.array(pairs).T[:, encoding.feature_columns].reshape(4, -1)

    def decoder(self, warn: bool = True) -> Decoder:
        """One whose values are all the inputs."""
        if not self.parts and not self.texts:
            return Decoder(self.schema, warn)
        return Decoder(self.schema, warn, self.extend)

    def extend(self, values: Doubles, cells_of: CellsOf) -> Doubles:
        source = Source(self.schema, values, cells_of)
        parts = [part.values(source) for part in self.parts]
        scores = [words.scores(source.texts(name)) for name, words in self.texts.items()]
        return np.concatenate([values, *parts, *scores], axis=1)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"{self.schema.positions[column]}.{name}": array
            for column, words in self.texts.items()
            for name, array in words.arrays().items()
        }

    @classmethod
    def from_arrays(
        cls, arrays: Arrays, schema: Schema, parts: Sequence[Part], n_classes: int
    ) -> Self:
        columns = dict(zip(schema.names, schema.columns, strict=True))
        for part in parts:
            names = [part.column, *([part.since] if isinstance(part, Gap) else [])]
            if not all(name in columns and part.fits(columns[name]) for name in names):
                raise ModelFileError("The model file reads a part that its column does not have.")
        texts = {
            column.name: WordScores.from_arrays(
                {
                    name: arrays[key]
                    for name in ("terms", "table")
                    if (key := f"{j}.{name}") in arrays
                },
                n_classes if n_classes > 2 else 1,
            )
            for j, column in enumerate(schema.columns)
            if f"{j}.terms" in arrays
        }
        return cls(schema, parts, texts)


def _own_input(column: Column) -> Input:
    role: Role = "category" if column.is_coded else "time" if column.kind == "date" else "number"
    return Input(column.name, None, role, column.categories)
