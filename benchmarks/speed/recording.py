"""What recording adds to a request: an alias that records, beside one that does not."""

import orjson

from benchmarks.speed.load import Call, rates, take_turns
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, numeric_model, wagwalsh

RECORDS = {"on": {"id_column": "id"}, "off": None}


def measure(folder, options):
    rows = TABLE.with_row_index("id").to_dicts()
    found = []
    with wagwalsh(folder, "--no-worker") as ours:
        model_id = ours.add(numeric_model("wagged_slp"))
        for alias, record in RECORDS.items():
            ours.call("PUT", f"/v1/aliases/{alias}", json={"model_id": model_id, "record": record})
        for size, batches in {"1": [[row] for row in rows], f"{len(rows):,}": [rows]}.items():
            first, *others = (orjson.dumps({"rows": batch}) for batch in batches)
            calls = {
                alias: Call(ours.server, f"/v1/models/{alias}/predict", first, more_bodies=others)
                for alias in RECORDS
            }
            runs = take_turns(calls, options.rounds, options.seconds)
            found.append([size, *rates(runs, "on", "off")])
    print_table(
        f"Requests per CPU second, with storing (medians of {options.rounds} alternating runs)",
        ["Rows", "Recording", "Not recording", "Ratio"],
        found,
    )
