"""A job waits while the database or the store is away."""

import asyncio
import logging
import time
from collections.abc import Callable

from wagwalsh_service.children.child import P, Result
from wagwalsh_service.errors import DiskFullError, StoreUnavailableError, UnavailableError

logger = logging.getLogger(__name__)

RETRY_SECONDS = 1
STORE_TIMEOUT_SECONDS = 600
# The errors to wait out. A full disk fails a job, but its start and its failure must be recorded.
OUTAGE = (UnavailableError,)
OUTAGE_OR_FULL_DISK = (UnavailableError, DiskFullError)


async def retry(
    transient: tuple[type[Exception], ...],
    call: Callable[P, Result],
    *args: P.args,
    **kwargs: P.kwargs,
) -> Result:
    """Make a blocking call on a thread, again and again while it raises a `transient` error."""
    deadline = time.monotonic() + STORE_TIMEOUT_SECONDS
    while True:
        try:
            return await asyncio.to_thread(call, *args, **kwargs)
        except transient as error:
            # Only the store has a deadline: without the database no failure could be recorded.
            if isinstance(error, StoreUnavailableError) and time.monotonic() > deadline:
                raise
            logger.warning("A job is waiting. %s", error)
            await asyncio.sleep(RETRY_SECONDS)
