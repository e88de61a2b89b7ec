"""One list of classes for all the models of an alias, which a forced move may have changed."""

from wagwalsh.tables.profile import ColumnProfile
from wagwalsh.tables.scoring.known_labels import UNKNOWN, LabelReader


class Classes:
    """The present model's classes, then those that only earlier models had."""

    def __init__(self, present: list[str], labels: ColumnProfile) -> None:
        self.names = list(present)
        self._labels, self._n_present = labels, len(present)
        self._present = self._all = LabelReader(present, labels)

    def place(self, classes: list[str]) -> list[int]:
        """Where a model's classes are in `names`, which gains those that it lacks."""
        respelled = [*map(self._present.code, classes)]
        if sorted(respelled) == list(range(self._n_present)):  # Such as 0 and 1 for no and yes.
            return respelled
        self.names += [name for name in classes if name not in self.names]
        self._all = LabelReader(self.names, self._labels)
        return [*map(self.names.index, classes)]

    def code(self, label: str) -> int:
        code = self._all.code(label)
        return self._present.code(label) if code == UNKNOWN else code
