"""What training saw of each subject, or of each row where rows repeat, beyond what members learn.

Members are made to do well on new subjects and new rows, which get their answer untouched. For a
known one, the odds of each class are then moved toward the labels that it had.
"""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked, checked_indices
from wagwalsh.ensembles.metrics import log_losses
from wagwalsh.errors import ModelFileError
from wagwalsh.features.crosses import find_keys, to_levels

# The members' answer counts as one of these numbers of rows, against the remembered ones.
PRIOR_ROWS = 2.0 ** np.arange(-2, 7, 0.5)
MAX_OFFSET = 12.0
MIN_SHARE = 1e-6
# The commonest keys are kept, up to this many offsets over all classes.
MAX_OFFSETS = 1_000_000
# With these, no key overflows 64 bits.
MAX_FACTOR, MAX_COLUMNS = 2**31, 2**11


@dataclass(frozen=True, eq=False)
class Memory:
    """A row's key is the sum of `factors` times the levels of its `columns`."""

    columns: Indices
    origin: Doubles
    step: Doubles
    factors: Indices
    keys: Indices
    """Ascending."""
    offsets: Singles
    """(keys + 1, classes) Added to the log of each class's probability. The last are 0."""

    @classmethod
    def fit(
        cls,
        columns: Indices,
        origin: Doubles,
        step: Doubles,
        values: Doubles,
        labels: Indices,
        unseen: Doubles,
        weights: Doubles | None,
    ) -> Self | None:
        """`unseen` is the members' probabilities for each row. None if nothing repeats.

        The prior is chosen by predicting each row from the other rows with its key.
        """
        factors = np.random.default_rng(0).integers(1, MAX_FACTOR, len(columns))
        factors[0] = 1  # So that the key of one column is its category's code.
        by_row = to_levels(values[:, columns], origin, step) @ factors
        keys, codes, sizes = np.unique(by_row, return_inverse=True, return_counts=True)
        is_blank = np.isnan(values[:, columns]).all(axis=1) | (by_row == -1)
        stored = np.bincount(codes, is_blank) == 0
        stored[np.argsort(-sizes, kind="stable")[MAX_OFFSETS // unseen.shape[1] :]] = False
        if not (sizes[stored] > 1).any():
            return None
        weights = stored[codes] * (1.0 if weights is None else weights / weights.mean())
        unseen = np.maximum(unseen, MIN_SHARE)
        hits, shares = np.eye(unseen.shape[1])[labels] * weights[:, None], unseen * weights[:, None]
        observed, expected = np.zeros((2, len(keys), unseen.shape[1]))
        np.add.at(observed, codes, hits)
        np.add.at(expected, codes, shares)
        others = observed[codes] - hits, expected[codes] - shares

        def loss(prior_rows: float) -> float:
            moved = _moved(unseen, _offsets(*others, prior_rows))
            return float(log_losses(labels, moved) @ weights)

        offsets = _offsets(observed[stored], expected[stored], min(PRIOR_ROWS, key=loss))
        offsets = np.pad(offsets, ((0, 1), (0, 0)))
        return cls(columns, origin, step, factors, keys[stored], offsets.astype(np.float32))

    def of(self, values: Doubles) -> Singles:
        """(rows, classes) Each row's offsets."""
        keys = to_levels(values[:, self.columns], self.origin, self.step) @ self.factors
        return self.offsets[find_keys(self.keys, keys)]

    def apply(self, probabilities: Doubles, values: Doubles) -> Doubles:
        return _moved(probabilities, self.of(values))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_columns: int, n_classes: int) -> Self:
        columns = checked_indices(arrays, "columns", (None,), n_columns)
        keys = checked(arrays, "keys", np.int64, (None,))
        memory = cls(
            columns=columns,
            origin=checked(arrays, "origin", np.float64, columns.shape),
            step=checked(arrays, "step", np.float64, columns.shape),
            factors=checked_indices(arrays, "factors", columns.shape, MAX_FACTOR),
            keys=keys,
            offsets=checked(arrays, "offsets", np.float32, (len(keys) + 1, n_classes)),
        )
        is_sound = len(keys) and len(columns) and (keys[1:] > keys[:-1]).all()
        if not is_sound or (memory.step <= 0).any() or np.abs(memory.offsets).max() > MAX_OFFSET:
            raise ModelFileError("The model file's memory of subjects or rows is out of order.")
        return memory


def _offsets(observed: Doubles, expected: Doubles, prior_rows: float) -> Doubles:
    """The log ratio of a key's class shares, under a Dirichlet prior, to the expected ones."""
    n_rows = observed.sum(axis=1, keepdims=True)
    shares = np.maximum(expected / np.maximum(n_rows, MIN_SHARE), MIN_SHARE)
    offsets: Doubles = np.log((observed.clip(0) / shares + prior_rows) / (n_rows + prior_rows))
    return offsets.clip(-MAX_OFFSET, MAX_OFFSET)


def _moved(probabilities: Doubles, offsets: Doubles | Singles) -> Doubles:
    shares: Doubles = probabilities * np.exp(offsets, dtype=np.float64)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares
