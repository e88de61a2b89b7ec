"""Work on a model that would block the API, or grow its memory, runs in a child process."""

import asyncio
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Concatenate

from fastapi.responses import StreamingResponse

from wagwalsh.model.model import Model
from wagwalsh_service.children.child import P, Result
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE


async def run_in_subprocess(
    services: Services,
    model: Model,
    task: Callable[Concatenate[Path, Path, P], Result],
    /,
    *args: P.args,
    **kwargs: P.kwargs,
) -> tuple[Result, StreamingResponse]:
    """Run `task(model_file, out, ...)`. Returns its result, and a response that streams `out`."""
    with services.scratch.folder() as folder:
        model_file, out = folder / "model", folder / "reply"
        # From memory, so that the work finishes even if the model has been deleted since.
        await asyncio.to_thread(model.save, model_file)
        result = await services.general_pool.run(task, model_file, out, *args, **kwargs)
        headers = {"content-length": str(out.stat().st_size)}
        # The open file outlives its folder.
        return result, StreamingResponse(_chunks(out.open("rb")), headers=headers)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(MEGABYTE):
            yield chunk
