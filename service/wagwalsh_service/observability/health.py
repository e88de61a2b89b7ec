"""Probes: is the process alive, and can it do its work?"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from pydantic import BaseModel, Field

from wagwalsh_service.errors import UnavailableError
from wagwalsh_service.http.routing import ServicesDep, new_router
from wagwalsh_service.services import Services

CHECK_SECONDS = 3

router = new_router("health")

# Threads of their own: busy requests cannot delay a probe, nor stuck probes a request.
_threads = {part: ThreadPoolExecutor(1) for part in ("database", "file store")}


class Health(BaseModel):
    """The answer of a probe that passes."""

    status: Literal["ok"] = Field(description="A probe that fails gives a 503 instead.")


async def check_ready(services: Services) -> None:
    """Raise `UnavailableError`, naming the part, unless the database and the store answer."""
    checks = {"database": services.database.check, "file store": services.store.check}
    for part, check in checks.items():
        try:
            checking = asyncio.get_running_loop().run_in_executor(_threads[part], check)
            await asyncio.wait_for(checking, CHECK_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"The {part} did not answer in {CHECK_SECONDS} s.") from None


@router.get("/health/live")
async def live() -> Health:
    """Answers for as long as the process runs. It needs no key."""
    return Health(status="ok")


@router.get("/health/ready")
async def ready(services: ServicesDep) -> Health:
    """Answers when the database and the file store do. It needs no key."""
    await check_ready(services)
    return Health(status="ok")
