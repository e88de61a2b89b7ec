"""How far a probability would move if the model were trained on other rows of the same table.

The members' spread says on which rows it would move most, but not by how much: they share most of
their rows. So its scale is calibrated on two models that share none.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, checked
from wagwalsh.ensembles.scoring import logit, sigmoid
from wagwalsh.errors import ModelFileError

COVERAGE = 0.9
# In log odds, this reaches from any probability to 0 and to 1.
MAX_WIDTH = 1000.0
# Members can agree by chance, so every row is given this share of the mean spread on top.
FLOOR = 0.5


@dataclass(frozen=True)
class Intervals:
    """An interval reaches `base + scale * spread` each way, in log odds."""

    base: float
    scale: float

    @classmethod
    def fit(cls, spreads: Doubles, gaps: Doubles) -> Self:
        """From one model's spreads, and how far the other's log odds are from its own."""
        if not len(gaps):
            return cls(MAX_WIDTH, 0.0)
        floor = FLOOR * spreads.mean() + 1e-3
        scale = float(np.quantile(np.abs(gaps) / (spreads + floor), COVERAGE))
        return cls(scale * floor, scale)

    def bounds(self, probabilities: Doubles, spreads: Doubles) -> tuple[Doubles, Doubles]:
        centre, width = logit(probabilities), self.base + self.scale * spreads
        low, high = sigmoid(centre - width), sigmoid(centre + width)
        return np.minimum(low, probabilities), np.maximum(high, probabilities)

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {"width": np.array([self.base, self.scale])}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        width = checked(arrays, "width", np.float64, (2,))
        if width.min() < 0 or width.max() > 1e100:
            raise ModelFileError("The model file's intervals have a width that is out of range.")
        return cls(*width.tolist())
