"""The columns that `include` adds to a scored file."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles
from wagwalsh.model.model import Model
from wagwalsh.tables.scoring.batch_scorer import ScoredBatch
from wagwalsh.tables.scoring.result import Explanation

N_REASONS = 3
MAX_CELL_LENGTH = 60
# In log odds. A smaller push is no reason to give anyone.
MIN_REASON = 0.02
# A row's votes and contributions take far more memory and time than its probabilities.
MAX_BATCH_ROWS = 4000


class AddedColumns:
    """`positions` come from `check_scorable`, and `explanation` from `plan_scoring`."""

    def __init__(
        self,
        model: Model,
        positions: Mapping[str, int],
        include: Collection[str],
        coverage: float,
        explanation: Explanation | None,
    ) -> None:
        self._model, self._coverage = model, coverage
        self._positions = [positions[name] for name in model.schema.names]
        self._parts = set(include) - {"contributions"}
        self._toward = explanation.toward if explanation else None

    def of(self, batch: ScoredBatch) -> list[pl.Series]:
        """Named columns, in one order however `include` is written."""
        model, (_, values, probabilities, labels, _) = self._model, batch
        votes = model.classifier.member_votes(values) if "agreement" in self._parts else None
        parts = model.extras(self._parts, values, probabilities, labels, votes, self._coverage)
        columns = []
        if "agreement" in parts:
            columns.append(pl.Series("agreement", parts["agreement"], pl.Float64))
        if "interval" in parts:
            for end in ("low", "high"):
                columns.append(
                    pl.Series(f"interval_{end}", [own[end] for own in parts["interval"]])
                )
        if "conformal" in parts:
            sets = [own["labels"] for own in parts["conformal"]]
            columns.append(pl.Series("conformal", [*map(" | ".join, sets)]))
            columns.append(pl.Series("conformal_size", [*map(len, sets)]))
        if self._toward is not None:
            code = model.info.classes.index(self._toward)
            base, moves = model.explainer.explain_class(values, probabilities, code)
            names = [f"contribution_{name}" for name in model.schema.names]
            columns += [*self._reasons(batch, moves), pl.Series("base_log_odds", base)]
            columns += map(pl.Series, names, moves.T)
        return columns

    def _reasons(self, batch: ScoredBatch, moves: Doubles) -> list[pl.Series]:
        """The columns that push each row most toward the class, each with the row's own cell."""
        rows, names = np.arange(len(moves)), pl.Series(self._model.schema.names)
        cells = pl.concat([batch.texts[j] for j in self._positions])
        reasons: list[pl.Series] = []
        for places in np.argsort(-moves, axis=1, kind="stable")[:, :N_REASONS].T:
            found = pl.DataFrame(
                {
                    "name": names.gather(places),
                    "cell": cells.gather(places * len(rows) + rows),
                    "is_missing": np.isnan(batch.values[rows, places]),
                    "move": moves[rows, places],
                }
            )
            reason = found.select(_REASON).to_series()
            reasons.append(reason.alias(f"reason_{len(reasons) + 1}"))
        return reasons


_CELL = pl.col("cell").str.strip_chars().str.replace_all(r"\s+", " ")
_SHORT_CELL = (
    pl.when(_CELL.str.len_chars() > MAX_CELL_LENGTH)
    .then(_CELL.str.head(MAX_CELL_LENGTH) + "...")
    .otherwise(_CELL)
)
_REASON = pl.when(pl.col("move") >= MIN_REASON).then(
    pl.col("name")
    + pl.when("is_missing").then(pl.lit(" is missing")).otherwise(" = " + _SHORT_CELL)
)
