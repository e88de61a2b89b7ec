"""A frame to its predictions through `wagwalsh.connect`, against calls written with httpx."""

from functools import partial

import httpx
import numpy as np
import orjson
import pandas as pd

from benchmarks.speed.peers import mlserver
from benchmarks.speed.report import print_table
from benchmarks.speed.service import TABLE, numeric_model, wagwalsh
from benchmarks.speed.tables import TARGET, mixed_model, mixed_tables, write_resampled
from benchmarks.speed.timing import beside
from wagwalsh import connect

SIZES = (1, 1000, 50_000)
JSON = {"Content-Type": "application/json"}


def measure(folder, options):
    rows = []
    with wagwalsh(folder, "--no-worker") as ours, connect(ours.server.url) as client:
        with mlserver(folder) as peer, httpx.Client(base_url=peer.url, timeout=120) as theirs:
            model = client.upload_model(numeric_model("wagged_slp"))
            frame, by_hand = TABLE.to_pandas(), partial(_from_mlserver, theirs)
            for cells in _readings(partial(client.predict_frame, model), by_hand, frame, options):
                rows.append(["30 numbers", "MLServer", *cells])
        for name, path in mixed_tables(options).items():
            model = client.upload_model(mixed_model(path, "wagged_slp"))
            file = write_resampled(path, folder / "rows.csv", n_rows=max(SIZES))
            frame = pd.read_csv(file).drop(columns=TARGET)
            by_hand = partial(_from_predict, ours.client, model.id)
            for cells in _readings(partial(client.predict_frame, model), by_hand, frame, options):
                rows.append([name, "Our /predict", *cells])
    print_table(
        "A pandas frame to a frame of predictions, by the clock (medians of alternating runs)",
        ["Table", "By hand, against", "Rows", "The client", "By hand", "Ratio"],
        rows,
    )


def _readings(ours, peer, frame, options):
    for n_rows in SIZES:
        rows = frame.sample(n_rows, replace=True, random_state=0)
        repeats = options.rounds * (1 if n_rows == max(SIZES) else 20)
        *seconds, ratio = beside(partial(ours, rows), partial(peer, rows), repeats)
        yield [f"{n_rows:,}", *(f"{1000 * each:,.1f} ms" for each in seconds), f"{ratio:.2f}x"]


def _from_mlserver(http, frame):
    """Its fastest JSON: one unnamed matrix, written by orjson."""
    matrix = np.ascontiguousarray(frame)
    tensor = {"name": "rows", "shape": matrix.shape, "datatype": "FP64", "data": matrix.ravel()}
    message = {"inputs": [tensor], "outputs": [{"name": "predict"}, {"name": "predict_proba"}]}
    body = orjson.dumps(message, option=orjson.OPT_SERIALIZE_NUMPY)
    reply = http.post("/v2/models/logistic/infer", content=body, headers=JSON).raise_for_status()
    labels, chances = orjson.loads(reply.content)["outputs"]
    scored = pd.DataFrame(np.reshape(chances["data"], chances["shape"]), frame.index)
    return scored.assign(prediction=labels["data"])


def _from_predict(http, model_id, frame):
    body = frame.to_json(orient="split", index=False, double_precision=15)
    reply = http.post(f"/v1/models/{model_id}/predict", content=body, headers=JSON)
    return pd.DataFrame(orjson.loads(reply.raise_for_status().content)["predictions"], frame.index)
