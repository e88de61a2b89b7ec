"""Finds the recorded answers whose ids have a label. It holds nothing of the other answers."""

from array import array
from collections.abc import Mapping

import numpy as np

from wagwalsh.common.arrays import Indices
from wagwalsh.common.progress import Progress
from wagwalsh_service.outcomes.late_labels import MAX_EXAMPLES
from wagwalsh_service.outcomes.schemas import Repeats
from wagwalsh_service.recording.batches import Recorded, read_rows
from wagwalsh_service.recording.row_ids import row_id


class Matches:
    """`ids` numbers the ids that have a label."""

    def __init__(
        self, recorded: Recorded, ids: Mapping[str, int], repeats: Repeats, progress: Progress
    ) -> None:
        self.n_answers = self.n_without_id = 0
        self.others: dict[str, None] = {}
        """Some recorded ids that are not in the table."""
        self.classes: dict[str, list[str]] = {}
        """Those of each model that answered one of the ids."""
        counts, times = [0] * len(ids), [0.0] * len(ids)
        # With one answer for each id, its place here is the id's number.
        owners = array("q", () if repeats == "all" else range(len(ids)))
        positions = array("q", [-1]) * len(owners)
        for start, answers, body in recorded.batches(progress, "matching ids"):
            self.n_answers += len(answers.labels)
            for position, row in enumerate(read_rows(body), start):
                text = row_id(row, recorded.id_column)
                if (number := ids.get(text)) is None:
                    self._pass_over(text)
                    continue
                self.classes[answers.model_id] = answers.classes
                if repeats == "all":
                    owners.append(number)
                    positions.append(position)
                elif not counts[number] or (answers.at >= times[number]) == (repeats == "last"):
                    positions[number], times[number] = position, answers.at
                counts[number] += 1
        self.counts: Indices = np.array(counts, np.int64)
        """How often each id was answered."""
        self._owners, self._positions = np.array(owners, np.int64), np.array(positions, np.int64)

    def _pass_over(self, text: str) -> None:
        if not text:
            self.n_without_id += 1
        elif len(self.others) < MAX_EXAMPLES:
            self.others[text] = None

    def chosen(self, codes: Indices) -> tuple[Indices, Indices]:
        """The rising positions of the answers to measure, and their ids. `codes` are by id."""
        usable = (self._positions >= 0) & (codes[self._owners] >= 0)
        order = np.argsort(self._positions[usable])
        return self._positions[usable][order], self._owners[usable][order]
