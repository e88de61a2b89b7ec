"""Calls a server with tritonclient. Runs in the clients' environment: JSON in, JSON out."""

import json
import sys

import numpy as np
from tritonclient import http
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

task = json.load(sys.stdin)
client = http.InferenceServerClient(task["url"].removeprefix("http://"), network_timeout=240)
model = task["model"]


def infer(tensors, binary_data=True, **options):
    inputs = []
    for name, (cells, dtype) in tensors.items():
        array = np.array(cells, dtype)
        inputs.append(http.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, binary_data)
    result = client.infer(model, inputs, **options)
    return {
        "label": result.as_numpy("label").astype(str).tolist(),
        "probabilities": result.as_numpy("probabilities").tolist(),
    }


as_json = [http.InferRequestedOutput(name, False) for name in ("label", "probabilities")]
report = {
    "health": [client.is_server_live(), client.is_server_ready(), client.is_model_ready(model)],
    "unknown_is_ready": client.is_model_ready("unknown"),
    "server": client.get_server_metadata()["name"],
    "inputs": [entry["name"] for entry in client.get_model_metadata(model)["inputs"]],
    "answers": [
        infer(task["tensors"]),
        infer(task["tensors"], binary_data=False, outputs=as_json),
        infer(task["tensors"], request_compression_algorithm="gzip"),
    ],
}
try:
    infer({"x": ([[1.0, 2.0]], "float32")})
except InferenceServerException as error:
    report["error"] = error.message()
json.dump(report, sys.stdout)
