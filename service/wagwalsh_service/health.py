"""Probes: is the process alive, and can it do its work?"""

import asyncio
from typing import Literal

from pydantic import BaseModel, Field

from wagwalsh_service.errors import UnavailableError
from wagwalsh_service.routing import ServicesDep, new_router
from wagwalsh_service.services import Services

CHECK_SECONDS = 3

router = new_router("health")


class Health(BaseModel):
    """The answer of a probe that passes."""

    status: Literal["ok"] = Field(description="A probe that fails gives a 503 instead.")


async def check_ready(services: Services) -> None:
    """Raise `UnavailableError`, naming the part, unless the database and the store answer."""
    for part, check in (
        ("database", services.database.check),
        ("file store", services.store.check),
    ):
        try:
            # Not on the routes' threads, which slow requests may have used up.
            await asyncio.wait_for(asyncio.to_thread(check), CHECK_SECONDS)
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
