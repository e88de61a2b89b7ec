from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import orjson
import pytest

from tests.service.churn import ROW, predictions, upload_model

MEGABYTE = 1024**2


def peak_memory(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@pytest.mark.integration
def test_largest_request_is_parsed_outside_the_api_process(start_server, model_file):
    server = start_server(worker=False)
    model = upload_model(server, model_file)
    (expected,) = predictions(server.client, model)
    n_rows = 64 * MEGABYTE // (len(orjson.dumps(ROW)) + 1) - 1
    body = orjson.dumps({"rows": [ROW] * n_rows})
    memory_before = peak_memory(server.process.pid)

    with ThreadPoolExecutor() as pool:
        large = pool.submit(server.client.post, f"/v1/models/{model}/predict", content=body)
        while not large.done():
            assert server.client.get("/health/live").status_code == 200
            assert predictions(server.client, model) == [expected]
            wait([large], 0.2)

    answers = orjson.loads(large.result().content)["predictions"]
    assert len(answers) == n_rows
    assert answers[-1]["confidence"] == pytest.approx(expected["confidence"], abs=1e-5)
    assert peak_memory(server.process.pid) - memory_before < 50 * MEGABYTE
