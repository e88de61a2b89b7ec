"""The server's processor time for a wagged model's predictions, against two floors.

One row is set against a bare FastAPI route, and 1,000 rows against parsing their body alone.
"""

import time
from statistics import median

import orjson
import polars as pl

from benchmarks.speed.load import BATCH_ROWS, Call, rates, take_turns
from benchmarks.speed.peers import bare_fastapi
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, numeric_model, wagwalsh
from benchmarks.speed.tables import mixed_model, mixed_tables
from benchmarks.speed.timing import alternate

NUMBERS = "30 numbers"
ONE_ROW = {"One row": {}, "One row, with members": {"include": ["members"]}}
N_PARSES = 50


def measure(folder, options):
    # The calls are many, so each run is shorter than in other parts.
    rounds, seconds = options.rounds, max(1, options.seconds // 2)
    tables = {NUMBERS: (numeric_model("wagged_slp"), TABLE)}
    for name, path in mixed_tables(options).items():
        # The last rows, which a model of a long table has not seen.
        rows = pl.read_csv(path, infer_schema_length=None).tail(BATCH_ROWS)
        tables[name] = mixed_model(path, "wagged_slp"), rows
    one_row, batches = [], []
    with wagwalsh(folder, "--no-worker") as ours, bare_fastapi(folder) as bare:
        for name, (model, table) in tables.items():
            served = ours.server, ours.add(model), table.select(model.info.features)
            one_row += [[name, *cells] for cells in _one_row(*served, bare, rounds, seconds)]
            if name != NUMBERS:
                batches += [[name, *cells] for cells in _batches(*served, rounds, seconds)]
    method = f"medians of {rounds} alternating runs of {seconds} s"
    print_table(
        f"Requests per CPU second ({method})",
        ["Table", "Request", "wagwalsh", "Bare FastAPI route", "Ratio"],
        one_row,
    )
    print_table(
        f"Server CPU for {BATCH_ROWS:,} rows ({method})",
        ["Table", "Request", "Body", "wagwalsh", "orjson.loads", "Ratio"],
        batches,
    )


def _one_row(server, model_id, table, bare, rounds, seconds):
    """The table's rows take turns, so that those with warnings count for their share."""
    calls = {}
    for name, more in ONE_ROW.items():
        first, *others = (orjson.dumps({"rows": [row], **more}) for row in table.to_dicts())
        calls[name] = Call(server, f"/v1/models/{model_id}/predict", first, more_bodies=others)
    runs = take_turns(calls | {"bare": Call(bare, "/bare", first)}, rounds, seconds)
    return [[name, *rates(runs, name, "bare")] for name in calls]


def _batches(server, model_id, table, rounds, seconds):
    predict, infer = f"/v1/models/{model_id}/predict", f"/v2/models/{model_id}/infer"
    requests = {
        "`/predict`, `rows`": (predict, {"rows": table.to_dicts()}),
        "`/predict`, `data`": (predict, {"columns": table.columns, "data": table.rows()}),
        "V2 JSON, a tensor for each column": (infer, {"inputs": [*map(_tensor, table)]}),
    }
    for name, (path, message) in requests.items():
        call = Call(server, path, orjson.dumps(message))
        call.send()
        runs = [(1 / call.repeat(seconds).per_cpu_second, _parsing(call)) for _ in range(rounds)]
        times = [f"{1000 * median(each):.2f} ms" for each in zip(*runs, strict=True)]
        ratio = median(ours / floor for ours, floor in runs)
        yield [name, f"{len(call.body) / 1000:,.0f} kB", *times, f"{ratio:.1f}x"]


def _parsing(call):
    return median(alternate([lambda: orjson.loads(call.body)], N_PARSES, time.process_time)[:, 0])


def _tensor(column):
    datatype = {pl.Int64: "INT64", pl.Float64: "FP64"}.get(column.dtype, "BYTES")
    shape = [len(column)]
    return {"name": column.name, "shape": shape, "datatype": datatype, "data": column.to_list()}
