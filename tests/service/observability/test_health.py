import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import orjson
import pytest

from tests.service.observability.scraping import scrape
from tests.service.tables import QUICK, parcels


def test_probes_answer(client):
    assert client.get("/health/live").json() == {"status": "ok"}
    assert client.get("/health/serving").json() == {"status": "ok"}
    assert client.get("/health/ready").json() == {"status": "ok"}
    assert scrape(client)("store_up") == 1


@pytest.mark.integration
def test_liveness_is_answered_throughout_a_large_upload_and_a_large_prediction(server, client):
    model = server.train(server.upload(parcels()), **QUICK)
    table = parcels(1_000_000)
    rows = orjson.dumps({"rows": [{"weight": 1.5, "depot": "north"}] * 500_000})
    headers = {"Content-Type": "application/json"}
    for send in (
        lambda: client.post("/v1/datasets", files={"file": table}),
        lambda: client.post(f"/v1/models/{model}/predict", content=rows, headers=headers),
    ):
        with ThreadPoolExecutor(1) as pool:
            answers, sending = [time.monotonic()], pool.submit(send)
            while not sending.done():
                assert client.get("/health/live").is_success
                answers.append(time.monotonic())
                time.sleep(0.02)
        assert sending.result().is_success
        # A blocked server would leave one gap that spans most of the request, on any machine.
        gaps = [later - earlier for earlier, later in pairwise(answers)]
        assert max(gaps) < sum(gaps) / 2
