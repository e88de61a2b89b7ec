"""What counting for drift adds to a request: one server with it, beside one without."""

import orjson
import polars as pl

from benchmarks.speed.load import BATCH_ROWS, Call, rates, take_turns
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, numeric_model, wagwalsh
from benchmarks.speed.tables import mixed_model, mixed_tables


def measure(folder, options):
    tables = {"30 numbers": (numeric_model("wagged_slp"), TABLE)}
    for name, path in mixed_tables(options).items():
        rows = pl.read_csv(path, infer_schema_length=None).tail(BATCH_ROWS)
        tables[name] = mixed_model(path, "wagged_slp"), rows
    found = []
    with (
        wagwalsh(folder, "--no-worker") as counting,
        wagwalsh(folder, "--no-worker", live_drift=False) as plain,
    ):
        for name, (model, table) in tables.items():
            path = f"/v1/models/{counting.add(model)}/predict"
            rows = table.select(model.info.features).to_dicts()
            for size, batches in {"1": [[row] for row in rows], f"{len(rows):,}": [rows]}.items():
                first, *others = (orjson.dumps({"rows": batch}) for batch in batches)
                calls = {
                    key: Call(ours.server, path, first, more_bodies=others)
                    for key, ours in {"on": counting, "off": plain}.items()
                }
                runs = take_turns(calls, options.rounds, options.seconds)
                found.append([name, size, *rates(runs, "on", "off")])
    print_table(
        f"Requests per CPU second (medians of {options.rounds} alternating runs)",
        ["Table", "Rows", "With live drift", "Without", "Ratio"],
        found,
    )
