"""Requests per second of the server's processor time, against MLServer."""

import numpy as np
import orjson

from benchmarks.speed.load import BATCH_ROWS, Call, rates, take_turns
from benchmarks.speed.peers import mlserver
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, wagwalsh

# What is measured, the peer, our call and the peer's call.
COMPARISONS = [
    ("One row, wagged", "Scaled logistic regression", "wagged", "logistic"),
    ("One row, Walsh", "Random forest", "walsh", "forest"),
    ("1,000 rows, V2 JSON", "The same bytes", "json", "peer json"),
    ("1,000 rows, V2 binary", "The same rows, as JSON", "binary", "peer json"),
]


def measure(folder, options):
    rounds, seconds = options.rounds, options.seconds
    with wagwalsh(folder, "--no-worker") as ours, mlserver(folder) as peer:
        calls = _calls(ours, peer)
        _check_agreement(calls)
        runs = take_turns(calls, rounds, seconds)
    print_table(
        f"Requests per CPU second (medians of {rounds} alternating runs of {seconds} s)",
        ["Work", "MLServer's", "wagwalsh", "MLServer", "Ratio"],
        [[work, theirs, *rates(runs, *pair)] for work, theirs, *pair in COMPARISONS],
    )


def _calls(ours, peer):
    """In the order that they run, so that each is next to what it is compared with."""
    ours.publish("wagged_slp")
    ours.publish("walsh_mlp")
    batch = np.resize(TABLE.to_numpy(), (BATCH_ROWS, TABLE.width))
    row_json, batch_json = (_request(rows, data=rows.ravel()) for rows in (batch[:1], batch))
    header = _request(batch, parameters={"binary_data_size": batch.nbytes})
    binary_headers = {"Inference-Header-Content-Length": str(len(header))}
    infer = "/v2/models/{}/infer".format
    return {
        "wagged": ours.one_row("wagged_slp"),
        "logistic": Call(peer, infer("logistic"), row_json),
        "walsh": ours.one_row("walsh_mlp"),
        "forest": Call(peer, infer("forest"), row_json),
        "json": Call(ours.server, infer("wagged_slp"), batch_json),
        "peer json": Call(peer, infer("logistic"), batch_json),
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
        np.array(calls[name].send().json()["outputs"][0]["data"]) for name in ("json", "peer json")
    )
    agreement = np.mean((ours == "benign") == (theirs == 1))
    if agreement < 0.95:
        raise RuntimeError(f"The servers agree on only {agreement:.0%} of the rows.")
