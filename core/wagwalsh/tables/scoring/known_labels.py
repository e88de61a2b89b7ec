"""Metrics of a scored table against the labels that it came with."""

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.common.messages import counted, listed, percent, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.ensembles.metrics import Metrics, measure
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import clean
from wagwalsh.tables.profile import ColumnProfile

# AUC needs all its rows at once, so beyond this many probabilities it gets a sample of rows.
MAX_PROBABILITIES = 4_000_000
BLANK, UNKNOWN = -2, -1


class LabelReader:
    """Finds the class that a cell of `column` names."""

    def __init__(self, classes: list[str], column: ColumnProfile) -> None:
        self._markers = column.missing_markers
        self._index = CategoryIndex(classes)
        self._are_numbers = column.kind == "numeric"

    def code(self, text: str) -> int:
        """Its place among the classes, or `BLANK` or `UNKNOWN`."""
        # Some files end each row with a full stop, also after a label such as `(b)` or `+`.
        for spelling in (text, text.removesuffix("."), text + "."):
            if (code := self._index.find(spelling, is_number=self._are_numbers)) is not None:
                return code
        if (code := self._index.find_by_truth(text)) is not None:
            return code
        return BLANK if not clean(text) or text in self._markers else UNKNOWN


class KnownLabels:
    """Collects true and predicted labels, batch by batch, in bounded memory."""

    def __init__(
        self, classes: list[str], column: ColumnProfile, n_rows: int, n_models: int = 1
    ) -> None:
        self._classes, self._column = classes, column
        self._reader = LabelReader(classes, column)
        n_labelled = max(n_rows - column.n_missing, 1)
        self._share = MAX_PROBABILITIES / (n_labelled * len(classes) * n_models)
        self._random = np.random.default_rng(0)
        self._kept: list[tuple[Indices, Doubles, Indices, Indices]] = []
        self._n_blank = self._n_unknown = 0
        self._unknown: dict[str, None] = {}

    def add(
        self,
        text: pl.Series,
        probabilities: Doubles,
        predicted: Indices,
        segments: Indices | None = None,
    ) -> None:
        keep, labels = self.sample(text)
        if len(labels):
            segments = np.zeros_like(labels) if segments is None else segments[keep]
            self._kept.append((labels, probabilities[keep], predicted[keep], segments))

    def sample(self, text: pl.Series) -> tuple[Mask, Indices]:
        """Which of these rows to measure, and their labels. The others are counted."""
        distinct = text.unique(maintain_order=True)
        codes = text.replace_strict(distinct, pl.Series([*map(self._code, distinct)])).to_numpy()
        self._n_blank += int((codes == BLANK).sum())
        self._n_unknown += int((codes == UNKNOWN).sum())
        keep = (codes >= 0) & (self._random.random(len(codes)) < self._share)
        return keep, codes[keep]

    def _code(self, text: str) -> int:
        if (code := self._reader.code(text)) == UNKNOWN and len(self._unknown) < 5:
            self._unknown[text] = None
        return code

    def metrics(self, positive_class: str | None, segment: int | None = None) -> Metrics | None:
        """Of all the rows that were added, or of one segment's. None if none has a label."""
        parts = [
            [array if segment is None else array[segments == segment] for array in arrays]
            for *arrays, segments in self._kept
        ]
        if not any(len(labels) for labels, *_ in parts):
            return None
        labels, probabilities, predicted = map(np.concatenate, zip(*parts, strict=True))
        positive = None if positive_class is None else self._classes.index(positive_class)
        return measure(labels, probabilities, predicted, self._classes, positive=positive)

    def warnings(self) -> list[Notice]:
        name, messages = quoted(self._column.name), {}
        if self._n_blank:
            messages["missing_labels"] = (
                f"The metrics leave out {counted(self._n_blank, 'row')} with no label in {name}."
            )
        if self._n_unknown:
            messages["unknown_labels"] = (
                f"The metrics leave out {counted(self._n_unknown, 'row')} whose label in {name} is "
                f"no class of the model, such as {listed(list(self._unknown))}."
            )
        if self._share < 1:
            messages["sampled_metrics"] = (
                f"The metrics come from a random {percent(self._share)} of the labelled rows."
            )
        column = self._column.name
        return [Notice(code=code, message=text, column=column) for code, text in messages.items()]
