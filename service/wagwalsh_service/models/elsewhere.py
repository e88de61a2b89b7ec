"""Work on a model that would hold up the API, or enlarge it, is done in a child process."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from fastapi.responses import StreamingResponse

from wagwalsh.model.model import Model
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE


async def run_on_model(
    services: Services, function: str, model: Model, folder: Path, **arguments: Any
) -> tuple[Any, StreamingResponse]:
    """Call `function(model_path, reply_path, **arguments)`: its result, and the file as a reply.

    The reply can be sent after `folder` is gone.
    """
    model_path, reply_path = folder / "model", folder / "reply"
    # From memory, so that the work finishes even if the model has been deleted since.
    await asyncio.to_thread(model.save, model_path)
    result = await services.children.call(
        function, model_path=str(model_path), reply_path=str(reply_path), **arguments
    )
    headers = {"content-length": str(reply_path.stat().st_size)}
    return result, StreamingResponse(_chunks(reply_path.open("rb")), headers=headers)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(MEGABYTE):
            yield chunk
