"""The application runs in this process, so that the wait can be made short."""

import asyncio
from contextlib import closing

import httpx
import pytest

from tests.service.harness import PATIENCE, problem
from wagwalsh_service import routing
from wagwalsh_service.app import create_app
from wagwalsh_service.services import Services
from wagwalsh_service.settings import Settings

FORM_START = b'--b\r\nContent-Disposition: form-data; name="file"; filename="t.csv"\r\n\r\n'


@pytest.mark.parametrize("path", ["/v1/datasets", "/v1/models/{}/predict"])
def test_a_client_that_falls_silent_gives_up_its_slot(server, wagged, monkeypatch, path):
    monkeypatch.setattr(routing, "STALL_SECONDS", 0.2)

    async def stalling():
        yield FORM_START.ljust(9_000_000)
        await asyncio.Event().wait()

    async def post_twice(app):
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(app),
            base_url="http://localhost",
            headers={"Content-Type": "multipart/form-data; boundary=b"},
        ) as client:
            return [await client.post(path.format(wagged), content=stalling()) for _ in range(2)]

    settings = Settings(data_dir=server.data_dir, max_concurrent_uploads=1, access_log=False)
    with closing(Services(settings)) as services:
        for reply in asyncio.run(asyncio.wait_for(post_twice(create_app(services)), PATIENCE)):
            assert "sent nothing" in problem(reply, 422)
