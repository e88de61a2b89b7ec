"""Probes: is the process alive, and can it do its work?"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from pydantic import BaseModel, Field

from wagwalsh_service.errors import ServiceError, UnavailableError
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.services import Services

Part = Literal["database", "file store"]
CHECK_SECONDS = 3

router = new_router("health")

# Threads of their own: busy requests cannot delay a probe, nor stuck probes a request.
_threads = {part: ThreadPoolExecutor(1) for part in ("database", "file store")}


class Health(BaseModel):
    """The answer of a probe that passes."""

    status: Literal["ok"] = Field(description="A probe that fails gives a 503 instead.")


async def check(services: Services, part: Part) -> None:
    """Raise `UnavailableError`, naming the part, unless it can be used."""
    call = services.database.check if part == "database" else services.store.check
    try:
        checking = asyncio.get_running_loop().run_in_executor(_threads[part], call)
        await asyncio.wait_for(checking, CHECK_SECONDS)
    except TimeoutError:
        raise UnavailableError(f"The {part} did not answer in {CHECK_SECONDS} s.") from None
    except ServiceError as error:  # A probe fails with a 503, whatever the cause.
        raise UnavailableError(str(error)) from error


class StoreCollector(Collector):
    def __init__(self, services: Services) -> None:
        self._services = services
        self.is_up = True  # At the latest scrape.

    def collect(self) -> Iterator[Metric]:
        try:
            asyncio.run(check(self._services, "file store"))  # A scrape runs on a thread.
            self.is_up = True
        except UnavailableError:
            self.is_up = False
        yield GaugeMetricFamily(
            "wagwalsh_store_up", "1 if the file store could be listed for this scrape.", self.is_up
        )


@router.get("/health/live")
async def live() -> Health:
    """Answers for as long as the process runs. It needs no key."""
    return Health(status="ok")


@router.get("/health/serving")
async def serving(services: ServicesDep) -> Health:
    """Answers when loaded models can predict, which takes only the database. It needs no key."""
    await check(services, "database")
    return Health(status="ok")


@router.get("/health/ready")
async def ready(services: ServicesDep) -> Health:
    """Answers when the database and the file store do. It needs no key."""
    await check(services, "database")
    await check(services, "file store")
    return Health(status="ok")
