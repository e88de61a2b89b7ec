"""scikit-learn's bundled tables as CSV. This runs in a child: the API never imports it."""

import csv
import io
import re

from sklearn import datasets


def as_csv(name: str) -> str:
    table = getattr(datasets, f"load_{name}")()
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*(_snake_case(column) for column in table.feature_names), "target"])
    for values, code in zip(table.data, table.target, strict=True):
        writer.writerow([*(f"{value:.10g}" for value in values), table.target_names[code]])
    return text.getvalue()


def _snake_case(column: str) -> str:
    return re.sub(r"\W+", "_", column.removesuffix(" (cm)"))
