"""Requests per second of the server's processor time, against MLServer and a bare route."""

from statistics import median

import numpy as np
import orjson

from benchmarks.speed.load import Call
from benchmarks.speed.peers import bare_fastapi, mlserver
from benchmarks.speed.report import print_table, verdict
from benchmarks.speed.service import TABLE, wagwalsh

BATCH_ROWS = 1000
# What is measured, our call, the peer's call, and the least ratio that we aim for.
COMPARISONS = [
    ("One row, wagged", "wagged", "MLServer, scaled logistic regression", 3),
    ("One row, wagged", "wagged", "Bare FastAPI route", 0.5),
    ("One row, Walsh", "walsh", "MLServer, random forest", 5),
    ("1,000 rows, V2 JSON", "json", "MLServer, the same bytes", 1.2),
    ("1,000 rows, V2 binary", "binary", "MLServer, the same bytes", 3),
]


def measure(folder, options):
    rounds, seconds = options.rounds, options.seconds
    with wagwalsh(folder) as ours, mlserver(folder) as peer, bare_fastapi(folder) as bare:
        calls = _calls(ours, peer, bare)
        _check_agreement(calls)
        for call in calls.values():
            call.repeat(1)
        runs = [
            {name: call.repeat(seconds).per_cpu_second for name, call in calls.items()}
            for _ in range(rounds)
        ]
    rows = []
    for work, our_call, peer_call, target in COMPARISONS:
        ratio = median(run[our_call] / run[peer_call] for run in runs)
        rates = [median(run[name] for run in runs) for name in (our_call, peer_call)]
        cells = [f"{rate:,.0f} ({1e6 / rate:,.0f} us)" for rate in rates]
        peer_name = "MLServer, as JSON" if our_call == "binary" else peer_call
        rows.append(
            [work, peer_name, *cells, f"{ratio:.2f}x", verdict(f"{target}x", ratio >= target)]
        )
    print_table(
        f"Requests per CPU second (medians of {rounds} alternating runs of {seconds} s)",
        ["Work", "Peer", "wagwalsh", "The peer", "Ratio", "Target"],
        rows,
    )


def _calls(ours, peer, bare):
    """In the order that they run, so that each is next to what it is compared with."""
    ours.publish("wagged_slp")
    ours.publish("walsh_mlp")
    batch = np.resize(TABLE.to_numpy(), (BATCH_ROWS, TABLE.width))
    row_json, batch_json = (_request(rows, data=rows.ravel()) for rows in (batch[:1], batch))
    header = _request(batch, parameters={"binary_data_size": batch.nbytes})
    binary_headers = {"Inference-Header-Content-Length": str(len(header))}
    infer = "/v2/models/{}/infer".format
    wagged = ours.one_row("wagged_slp")
    return {
        "Bare FastAPI route": Call(bare, "/bare", wagged.body),
        "wagged": wagged,
        "MLServer, scaled logistic regression": Call(peer, infer("logistic"), row_json),
        "walsh": ours.one_row("walsh_mlp"),
        "MLServer, random forest": Call(peer, infer("forest"), row_json),
        "json": Call(ours.server, infer("wagged_slp"), batch_json),
        "MLServer, the same bytes": Call(peer, infer("logistic"), batch_json),
        "binary": Call(ours.server, infer("wagged_slp"), header + batch.tobytes(), binary_headers),
    }


def _request(rows, **contents):
    message = {"inputs": [{"name": "rows", "shape": rows.shape, "datatype": "FP64", **contents}]}
    if "data" not in contents:
        message["parameters"] = {"binary_data_output": True}
    return orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY)


def _check_agreement(calls):
    """Both servers must be doing the work: their labels for the batch nearly all agree."""
    ours, theirs = (
        np.array(calls[name].send().json()["outputs"][0]["data"])
        for name in ("json", "MLServer, the same bytes")
    )
    agreement = np.mean((ours == "benign") == (theirs == 1))
    if agreement < 0.95:
        raise RuntimeError(f"The servers agree on only {agreement:.0%} of the rows.")
