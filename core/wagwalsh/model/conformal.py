"""Class-conditional conformal sets: the labels that cannot be ruled out at a chosen coverage."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Singles, checked
from wagwalsh.errors import ModelFileError

# Coverage is rounded up to a multiple of 1 / STEPS, which makes the table's size fixed.
STEPS = 1000
# A probability that ties with a floor must reach it, whatever block of rows it was computed in.
ROUNDING = 1e-5


@dataclass(frozen=True)
class ConformalSets:
    floors: Singles
    """(STEPS, classes) The probability at which a class enters, by rising coverage."""

    @classmethod
    def fit(cls, labels: Indices, held_out: Doubles) -> Self:
        """Calibrate on probabilities from models that did not see their rows.

        A class's floor is the r-th lowest of its n probabilities, r = int((n + 1)(1 - coverage)).
        A class too rare for that to be a rank has floor 0, and is in every set.
        """
        floors = np.empty((STEPS, held_out.shape[1]), np.float32)
        missed = STEPS - np.arange(1, STEPS + 1)
        for code in range(held_out.shape[1]):
            ranked = np.concatenate([[0.0], np.sort(held_out[labels == code, code])])
            floors[:, code] = ranked[len(ranked) * missed // STEPS] * (1 - ROUNDING)
        return cls(floors)

    def members(
        self, probabilities: Doubles, labels: Indices, coverage: float
    ) -> NDArray[np.bool_]:
        """(rows, classes) Each row's set. It always holds the row's label, so it is never empty."""
        step = max(1, math.ceil(round(coverage * STEPS, 6)))
        inside: NDArray[np.bool_] = probabilities >= self.floors[step - 1]
        inside[np.arange(len(labels)), labels] = True
        return inside

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"floors": self.floors}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_classes: int) -> Self:
        floors = checked(arrays, "floors", np.float32, (STEPS, n_classes))
        if floors.max() > 1 or floors[-1].any() or (floors[1:] > floors[:-1]).any():
            raise ModelFileError("The model file's conformal floors do not fall from 1 to 0.")
        return cls(floors)
