"""An input's bins in words: what changed, and what a plot should show."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.common.messages import percent, quoted
from wagwalsh.features.inputs import WORDS
from wagwalsh.features.parts import Input
from wagwalsh.model.drift.report import BinShare
from wagwalsh.model.drift.shifts import Samples, Shift, shift_of_categories, shift_of_numbers
from wagwalsh.schema.columns import Column

MAX_NAMED = 3
# A single value with this share of either sample gets a bar to itself.
OWN_BAR_SHARE = 0.05


class Bins(ABC):
    """One input's counts, in training and now."""

    def __init__(self, samples: Samples, subject: str) -> None:
        self._samples, self._subject = samples, subject
        self._shift = shift = self._largest_shift()
        self.distance, self.drifted = (shift.distance, shift.drifted) if shift else (0.0, False)

    @staticmethod
    def of(found: Input, column: Column, points: Doubles, samples: Samples) -> "Bins":
        if found.role != "category":
            return RangeBins(
                samples, _subject(found, column), points, None if found.part else column
            )
        names = [*map(quoted, (found.categories[int(code)] for code in points[1:]))]
        # Between two codes lie rare categories. In text, a new value is as usual as a rare one.
        rare, is_open = len(points), not names or (column.kind == "text" and not found.part)
        places = np.full(len(samples.now), rare)
        places[1:-1:2] = [rare if is_open else rare - 1, *range(len(names))]
        places[-1] = rare + 1
        merge = np.eye(rare + 2)[places]
        other = "a rarer value" if names else "filled in"
        return CategoryBins(
            samples._replace(
                training=samples.training @ merge,
                now=samples.now @ merge,
                is_value=np.array([True] * len(names) + [False, False, True]),
            ),
            _subject(found, column),
            [*names, "a value that training never saw", other, "empty"],
        )

    def change(self) -> str:
        if (shift := self._shift) is None:
            return "No change beyond chance."
        rows = "rows"
        if not shift.among.all():
            others = np.diag(~shift.among)[~shift.among]
            rows = f"the rows where it is not {' or '.join(map(self._name, others))}"
        return (
            f"{self._subject} is {self._name(shift.bins)} in {percent(shift.after, rough=True)} "
            f"of {rows}, against {percent(shift.before, rough=True)} in training."
        )

    def shares(self) -> list[BinShare]:
        training, now = (c / c.sum() for c in (self._samples.training[0], self._samples.now))
        return [
            BinShare(label=self._name(bar), training=min(before, 1), now=min(after, 1))
            for bar in self._bars(np.maximum(training, now))
            if (before := training @ bar) + (after := now @ bar)
        ]

    @abstractmethod
    def _largest_shift(self) -> Shift | None: ...

    @abstractmethod
    def _name(self, bins: Mask) -> str: ...

    @abstractmethod
    def _bars(self, shares: Doubles) -> Iterator[Mask]: ...


class CategoryBins(Bins):
    def __init__(self, samples: Samples, subject: str, names: Sequence[str]) -> None:
        self._names = names
        super().__init__(samples, subject)

    def _largest_shift(self) -> Shift | None:
        return shift_of_categories(self._samples)

    def _name(self, bins: Mask) -> str:
        places = sorted(np.flatnonzero(bins).tolist(), key=lambda place: -self._samples.now[place])
        names = [self._names[place] for place in places]
        if len(names) > MAX_NAMED + 1:
            names[MAX_NAMED:] = [f"one of {len(names) - MAX_NAMED} others"]
        return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    def _bars(self, shares: Doubles) -> Iterator[Mask]:
        return iter(np.eye(len(shares), dtype=bool))


class RangeBins(Bins):
    def __init__(
        self, samples: Samples, subject: str, points: Doubles, column: Column | None
    ) -> None:
        """`column` is given if the points are its own values, which it may show as dates."""
        self._points, self._column = points, column
        super().__init__(samples, subject)

    def _largest_shift(self) -> Shift | None:
        return shift_of_numbers(self._samples)

    def _name(self, bins: Mask) -> str:
        if bins[-1]:
            return "empty"
        first, last = np.flatnonzero(bins)[[0, -1]]
        is_date = self._column is not None and self._column.kind == "date"
        above, below = ("after", "before") if is_date else ("above", "below")
        low = self._shown((first - 1) // 2) if first else None
        high = self._shown(last // 2) if last < len(bins) - 2 else None
        if low and high and first % 2 == last % 2 == 1:
            return low if first == last else f"from {low} to {high}"
        ends = [
            low
            and (f"{low} or {'later' if is_date else 'more'}" if first % 2 else f"{above} {low}"),
            high and (f"up to {high}" if last % 2 else f"{below} {high}"),
        ]
        return " and ".join(filter(None, ends)) or "filled in"

    def _shown(self, place: int) -> str:
        point = float(self._points[place])
        cell = self._column.as_cell(point) if self._column else point
        if isinstance(cell, str):
            return cell
        if point.is_integer() and abs(point) < 1e15:
            return f"{point:.0f}"
        # As few digits as keep the points apart.
        n_points = len(self._points)
        digits = next(n for n in count(5) if len({f"{p:.{n}g}" for p in self._points}) == n_points)
        return f"{point:.{digits}g}"

    def _bars(self, shares: Doubles) -> Iterator[Mask]:
        """A value that few rows have joins the range below it, or above it if that is empty."""
        is_filled = self._samples.training[0] > 0
        bars = np.arange(len(shares))
        for value in range(1, len(shares) - 1, 2):
            if 0 < shares[value] < OWN_BAR_SHARE:
                bars[value] -= int(is_filled[value - 1]) or -int(is_filled[value + 1])
        return (bars == bar for bar in np.unique(bars))


def _subject(found: Input, column: Column) -> str:
    if found.part is None:
        return "It"
    if found.part.startswith(WORDS):
        return "The score of its words"
    if found.other:
        return f"The time {found.part}, in {'days' if column.kind == 'date' else 'seconds'},"
    return f"Its part {quoted(found.part)}"
