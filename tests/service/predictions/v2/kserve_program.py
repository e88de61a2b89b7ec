"""Calls a server with KServe's client. Runs in the clients' environment: JSON in, JSON out."""

import asyncio
import json
import sys

import httpx
import numpy as np
from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
from kserve.utils.numpy_codec import from_np_dtype

task = json.load(sys.stdin)
url, model = task["url"], task["model"]


async def infer(client, tensors, binary_data):
    inputs = []
    for name, (cells, dtype) in tensors.items():
        array = np.array(cells, dtype)
        inputs.append(InferInput(name, list(array.shape), from_np_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, binary_data)
    request = InferRequest(model, inputs, parameters={"binary_data_output": binary_data})
    response = await client.infer(url, request, model)
    return {output.name: output.as_numpy().tolist() for output in response.outputs}


async def main():
    async with InferenceRESTClient(RESTConfig(protocol="v2", timeout=240)) as client:
        report = {
            "health": [
                await client.is_server_live(url),
                await client.is_server_ready(url),
                await client.is_model_ready(url, model),
            ],
            "unknown_is_ready": await client.is_model_ready(url, "unknown"),
            "answers": [await infer(client, task["tensors"], binary) for binary in (False, True)],
        }
        try:
            await infer(client, {"x": ([[1.0, 2.0]], "float32")}, False)
        except httpx.HTTPStatusError as error:
            report["error"] = str(error)
    json.dump(report, sys.stdout)


asyncio.run(main())
