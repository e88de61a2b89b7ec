"""A table of ids and labels, as one class for each id."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Indices, Mask
from wagwalsh.replies.outcomes import UnmatchedLabels
from wagwalsh.tables.scoring.known_labels import BLANK, UNKNOWN
from wagwalsh.tables.table import Table
from wagwalsh_service.recording.row_ids import id_text

MAX_EXAMPLES = 3


class Settled(NamedTuple):
    codes: Indices
    """Each id's class. Negative if it has no usable label."""
    unmatched: UnmatchedLabels
    unknown: list[str]
    """Labels that are no class."""
    conflicting: list[str]
    """Some ids that have several labels."""


class LateLabels:
    def __init__(self, table: Table, id_column: str, label_column: str) -> None:
        profile = table.profile
        self.column = profile.columns[profile.names.index(label_column)]
        markers = profile.columns[profile.names.index(id_column)].missing_markers
        ids, self._texts = table.text([id_column, label_column]).fill_null("").get_columns()
        self.n_rows = len(ids)
        self.numbers: dict[str, int] = {}
        """The distinct ids, numbered in the table's order."""
        texts = ("" if cell in markers else id_text(cell) for cell in ids)
        numbers = (self.numbers.setdefault(t, len(self.numbers)) if t else -1 for t in texts)
        self._ids = np.fromiter(numbers, np.int64, len(ids))

    def settle(self, code_of: Callable[[str], int], answered: Mask) -> Settled:
        """`code_of` gives a label's class, and `answered` marks the ids that have an answer."""
        has_id = self._ids >= 0
        texts, ids = self._texts.filter(has_id), self._ids[has_id]
        by_text = {text: code_of(text) for text in texts.unique(maintain_order=True)}
        codes = np.fromiter(map(by_text.__getitem__, texts), np.int64, len(texts))
        ids, known = ids[codes >= 0], codes[codes >= 0]

        by_id = np.full(len(self.numbers), BLANK)
        by_id[ids] = known
        conflicting = np.unique(ids[by_id[ids] != known])
        by_id[conflicting] = UNKNOWN
        n_usable = int((by_id[ids] >= 0).sum())
        unmatched = UnmatchedLabels(
            without_id=self.n_rows - len(texts),
            blank=int((codes == BLANK).sum()),
            unknown_class=int((codes == UNKNOWN).sum()),
            conflicting=len(ids) - n_usable,
            repeated=n_usable - int((by_id >= 0).sum()),
            not_answered=int(((by_id >= 0) & ~answered).sum()),
        )
        unknown = [text for text, code in by_text.items() if code == UNKNOWN]
        return Settled(by_id, unmatched, unknown, self.examples(conflicting))

    def examples(self, numbers: Indices) -> list[str]:
        """The first few of the ids that have these numbers."""
        wanted = set(numbers[:MAX_EXAMPLES].tolist())
        return [text for text, number in self.numbers.items() if number in wanted]
