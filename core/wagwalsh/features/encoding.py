"""Values to features: the fixed, NumPy-only step in front of every ensemble."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Indices, Mask, Singles, checked, checked_indices
from wagwalsh.errors import ModelFileError
from wagwalsh.features.crosses import Crosses

# No score passes this, so that a value such as 1e39 cannot overflow single precision.
SCORE_LIMIT = 1e6
# Numbers are the same value if they are this close, in standard deviations.
RESOLUTION = 1 / 4096


@dataclass(frozen=True)
class Feature:
    """What one feature reads: it is `(raw - centre) * scale`, and `kind` says what `raw` is.

    range: the column's value held between `low` and `high`, all in the column's own units.
    missing: 1 if the cell is empty. category: 1 if the cell has the code `category`.
    rate: `rates[code]`, or 0 for an empty cell or an unseen category.
    """

    column: int
    kind: Literal["range", "missing", "category", "rate"]
    centre: float
    scale: float
    low: float | None = None
    high: float | None = None
    category: int | None = None
    rates: Singles | None = None


@dataclass(frozen=True)
class Encoding:
    """Four blocks of features, in the order ramps, flags, indicators, lookups, then any crosses.

    Ramps are a piecewise-linear encoding, indicators one-hot, and lookups a target encoding.

    A column's score is `(value - origin) / unit`, and 0 for an empty cell.
    A ramp clips a score to two knots. A flag marks an empty cell. An indicator marks one
    category. A lookup reads `lookup_table[start + code]`, for codes below its size.
    Every feature then has `centre` subtracted and is multiplied by `scale`.
    """

    origin: Doubles
    unit: Doubles
    ramp_columns: Indices
    ramp_low: Singles
    ramp_high: Singles
    flag_columns: Indices
    indicator_columns: Indices
    indicator_codes: Indices
    lookup_columns: Indices
    lookup_starts: Indices
    lookup_sizes: Indices
    lookup_table: Singles
    centre: Singles
    scale: Singles
    crosses: Crosses | None = None

    @property
    def n_columns(self) -> int:
        return len(self.origin)

    @property
    def n_features(self) -> int:
        return len(self.scale)

    @property
    def is_number(self) -> Mask:
        return np.isin(np.arange(self.n_columns), self.ramp_columns)

    @property
    def level_steps(self) -> Doubles:
        """How far apart two values of each column must be to count as different."""
        return np.where(self.is_number, self.unit * RESOLUTION, 1.0)

    @cached_property
    def feature_columns(self) -> Indices:
        """(2, features) The columns that each feature reads. Only a cross's two differ."""
        single = [self.ramp_columns, self.flag_columns, self.indicator_columns, self.lookup_columns]
        crossed = [self.crosses.feature_columns] if self.crosses else []
        return np.hstack([np.tile(np.concatenate(single), (2, 1)), *crossed])

    @cached_property
    def blocks(self) -> tuple[slice, slice, slice, slice]:
        """Where the ramps, flags, indicators and lookups lie among the features."""
        ramps = len(self.ramp_columns)
        flags = ramps + len(self.flag_columns)
        indicators = flags + len(self.indicator_columns)
        return (
            slice(0, ramps),
            slice(ramps, flags),
            slice(flags, indicators),
            slice(indicators, indicators + len(self.lookup_columns)),
        )

    def transform(self, values: Doubles) -> Singles:
        """Features of shape (rows, n_features), in column-major order."""
        # One feature to a row while we work: picking columns is then a plain copy.
        features = np.empty((self.n_features, len(values)), np.float32)
        ramps, flags, indicators, lookups = self.blocks
        columns, upright = values.T, self._upright
        if len(self.ramp_columns):
            held = features[ramps]
            self.scores(values).T.take(self.ramp_columns, 0, held, "clip")
            np.maximum(held, upright["ramp_low"], out=held)
            np.minimum(held, upright["ramp_high"], out=held)
        if len(self.flag_columns):
            features[flags] = np.isnan(columns.take(self.flag_columns, 0))
        if len(self.indicator_columns):
            codes = columns.take(self.indicator_columns, 0)
            features[indicators] = codes == upright["indicator_codes"]
        if len(self.lookup_columns):
            table, starts = self._padded_lookups
            codes = np.fmax(columns.take(self.lookup_columns, 0), -1.0)  # NaN too becomes -1.
            places = np.minimum(codes, upright["lookup_sizes"]) + starts
            table.take(places.astype(np.int64), None, features[lookups], "clip")
        if self.crosses:
            features[lookups.stop :] = self.crosses.transform(values).T
        features -= upright["centre"]
        features *= upright["scale"]
        return features.T

    @cached_property
    def _upright(self) -> dict[str, NDArray[Any]]:
        """Fields as column vectors. Reshaping and casting each time would slow a lone row."""
        singles = ("ramp_low", "ramp_high", "centre", "scale")
        doubles = ("indicator_codes", "lookup_sizes")
        return {name: getattr(self, name)[:, None] for name in singles} | {
            name: getattr(self, name)[:, None].astype(np.float64) for name in doubles
        }

    @cached_property
    def _padded_lookups(self) -> tuple[Singles, Doubles]:
        """Each lookup's rates between two zeros, for codes outside it, and where its first lies."""
        spans = zip(self.lookup_starts, self.lookup_sizes, strict=True)
        padded = [np.pad(self.lookup_table[start : start + size], 1) for start, size in spans]
        starts = np.cumsum(self.lookup_sizes + 2) - self.lookup_sizes - 1
        return np.concatenate(padded), starts[:, None].astype(np.float64)

    def select(self, features: Indices) -> Self:
        """The encoding of some of the ramps, and of all other features. `features` ascends."""
        ramps = features[features < len(self.ramp_columns)]
        return replace(
            self,
            ramp_columns=self.ramp_columns[ramps],
            ramp_low=self.ramp_low[ramps],
            ramp_high=self.ramp_high[ramps],
            centre=self.centre[features],
            scale=self.scale[features],
        )

    @cached_property
    def _scaling(self) -> tuple[Doubles, ...]:
        """As rows: the lowest and highest values that count, the origins and the units."""
        with np.errstate(over="ignore"):
            reach = SCORE_LIMIT * self.unit
            rows = [self.origin - reach, self.origin + reach, self.origin, self.unit]
        return tuple(row[None] for row in rows)

    def scores(self, values: Doubles) -> Singles:
        """Shape (rows, columns). Standardised values, before the ramps clip them."""
        lowest, highest, origin, unit = self._scaling
        scores = np.maximum(values, lowest)
        np.minimum(scores, highest, out=scores)
        scores -= origin
        scores /= unit
        scores[np.isnan(scores)] = 0.0
        return scores.astype(np.float32)

    def describe(self) -> list[Feature]:
        """Each feature but the crosses, in its column's units. An empty number is `origin`."""
        ramps, flags, indicators, lookups = self.blocks
        described = []
        for index, column in enumerate(self.feature_columns[0, : lookups.stop].tolist()):
            centre, scale = float(self.centre[index]), float(self.scale[index])
            if index < ramps.stop:
                origin, unit = float(self.origin[column]), float(self.unit[column])
                low = origin + unit * float(self.ramp_low[index])
                high = origin + unit * float(self.ramp_high[index])
                feature = Feature(column, "range", origin + unit * centre, scale / unit, low, high)
            elif index < flags.stop:
                feature = Feature(column, "missing", centre, scale)
            elif index < indicators.stop:
                code = int(self.indicator_codes[index - indicators.start])
                feature = Feature(column, "category", centre, scale, category=code)
            else:
                start = self.lookup_starts[index - indicators.stop]
                stop = start + self.lookup_sizes[index - indicators.stop]
                feature = Feature(
                    column, "rate", centre, scale, rates=self.lookup_table[start:stop]
                )
            described.append(feature)
        return described

    def arrays(self) -> dict[str, NDArray[Any]]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return (own | crosses.arrays()) if (crosses := own.pop("crosses")) else own

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_columns: int) -> Self:
        """Rebuild an encoding, or raise ModelFileError if the arrays do not make one."""
        ramps, flags, indicators, lookups = (
            checked_indices(arrays, f"{block}_columns", (None,), n_columns)
            for block in ("ramp", "flag", "indicator", "lookup")
        )
        crosses = Crosses.from_arrays(arrays, n_columns) if "cross_keys" in arrays else None
        n_features = len(ramps) + len(flags) + len(indicators) + len(lookups)
        n_features += crosses.feature_columns.shape[1] if crosses else 0
        table = checked(arrays, "lookup_table", np.float32, (None,))
        encoding = cls(
            origin=checked(arrays, "origin", np.float64, (n_columns,)),
            unit=checked(arrays, "unit", np.float64, (n_columns,)),
            ramp_columns=ramps,
            ramp_low=checked(arrays, "ramp_low", np.float32, ramps.shape),
            ramp_high=checked(arrays, "ramp_high", np.float32, ramps.shape),
            flag_columns=flags,
            indicator_columns=indicators,
            indicator_codes=checked(arrays, "indicator_codes", np.int64, indicators.shape),
            lookup_columns=lookups,
            lookup_starts=checked_indices(arrays, "lookup_starts", lookups.shape, len(table)),
            lookup_sizes=checked_indices(arrays, "lookup_sizes", lookups.shape, len(table) + 1),
            lookup_table=table,
            centre=checked(arrays, "centre", np.float32, (n_features,)),
            scale=checked(arrays, "scale", np.float32, (n_features,)),
            crosses=crosses,
        )
        if (encoding.unit <= 0).any():
            raise ModelFileError("The model file gives a column a unit that is not positive.")
        sizes = encoding.lookup_sizes
        if (encoding.lookup_starts + sizes > len(table)).any() or sizes.sum() > len(table):
            raise ModelFileError("The model file's category rates run past the end of their table.")
        return encoding
