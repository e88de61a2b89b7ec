"""The labelled rows of a table, in the form that every fit takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from wagwalsh.common.arrays import Doubles, Indices, Mask, pick
from wagwalsh.common.notices import Notice
from wagwalsh.features.parts import Part
from wagwalsh.features.parts_fit import Snapshot
from wagwalsh.features.words_fit import Corpus
from wagwalsh.schema.columns import Column, Schema


class Texts(NamedTuple):
    """A column whose words may be worth a score."""

    corpus: Corpus
    codes: Indices
    """Each row's text in the corpus."""


@dataclass(frozen=True)
class TrainingData:
    schema: Schema
    values: Doubles
    parts: list[Part]
    part_values: Doubles
    labels: Indices
    classes: list[str]
    row_numbers: Indices
    """The table's rows, counted from 0."""
    warnings: list[Notice]
    texts: Mapping[str, Texts] = field(default_factory=dict)
    optional: frozenset[str] = frozenset()
    """Columns that a model takes only if their words help it."""
    subject: str | None = None
    """The column that was found to say who a row is about. `groups` follows it."""
    masked: frozenset[str] = frozenset()
    """Columns whose categories name a subject, and which the members must not see."""
    snapshot: Snapshot | None = None
    """Its dates are seen by the members only as the time from it."""
    is_identified: bool = False
    """Whether an identifier shows that each row is a case of its own."""
    has_copies: bool = False
    """Whether `groups` joins rows that repeat each other."""
    groups: Indices | None = None
    time_column: Column | None = None
    times: Doubles | None = None
    weights: Doubles | None = None

    @property
    def columns(self) -> list[Doubles | Indices]:
        """All that tells one row's inputs from another's."""
        return [*self.values.T, *self.part_values.T, *(own.codes for own in self.texts.values())]

    def take(self, rows: Indices | Mask | slice) -> Self:
        return replace(
            self,
            values=self.values[rows],
            part_values=self.part_values[rows],
            labels=self.labels[rows],
            row_numbers=self.row_numbers[rows],
            texts={
                name: Texts(corpus, codes[rows]) for name, (corpus, codes) in self.texts.items()
            },
            groups=pick(self.groups, rows),
            times=pick(self.times, rows),
            weights=pick(self.weights, rows),
        )
