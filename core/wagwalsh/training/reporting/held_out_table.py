"""The held-out predictions as a table that can be set beside the original."""

import numpy as np
import polars as pl

from wagwalsh.model.decision import Decision
from wagwalsh.tables.table import Table
from wagwalsh.training.data import TrainingData
from wagwalsh.training.validation import HeldOut


def held_out_frame(
    table: Table, data: TrainingData, held_out: HeldOut, decision: Decision
) -> pl.DataFrame:
    """In the table's order, with its identifier columns. `row` and `fold` count from 1."""
    order = np.argsort(held_out.rows)
    rows, probabilities = held_out.rows[order], held_out.probabilities[order]
    labels, classes = decision.apply(probabilities, data.classes), pl.Series(data.classes)
    answers = {
        "row": data.row_numbers[rows] + 1,
        "fold": held_out.fold[order] + 1,
        "actual": classes.gather(data.labels[rows]),
        "prediction": classes.gather(labels),
        "confidence": probabilities[np.arange(len(rows)), labels],
        **{f"probability_{name}": probabilities[:, code] for code, name in enumerate(data.classes)},
    }
    columns = {}
    for column in table.profile.columns:
        if column.kind == "id":
            name = column.name
            while name in answers or name in columns:
                name += "_"
            columns[name] = table.text([column.name]).to_series().gather(data.row_numbers[rows])
    return pl.DataFrame(columns | answers)
