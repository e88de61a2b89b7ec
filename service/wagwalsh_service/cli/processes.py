"""The commands that run the service itself."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wagwalsh_service.errors import StartupError

if TYPE_CHECKING:
    from wagwalsh_service.settings import Settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="The folder for records and files.", show_default="wagwalsh-data"),
]


def serve(
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="The port to listen on.", show_default="8000"),
    ] = None,
    data_dir: DataDir = None,
    worker: Annotated[bool, typer.Option(help="Run jobs too.")] = True,
    processes: Annotated[
        int | None, typer.Option(min=1, help="Processes that answer requests.", show_default="1")
    ] = None,
) -> None:
    """Start the API and one worker."""
    options = {"listen_host": host, "listen_port": port, "processes": processes}
    with _starting(data_dir=data_dir, **options) as settings:
        from wagwalsh_service.server import serve

        serve(settings, with_worker=worker)


def worker(
    data_dir: DataDir = None,
    supervised: Annotated[bool, typer.Option(hidden=True)] = False,
) -> None:
    """Start a worker alone. It runs the jobs that any server on the same database queues."""
    with _starting(data_dir=data_dir) as settings:
        from wagwalsh_service.worker.main import work

        work(settings, supervised)


def api(descriptor: int, shared: Path, data_dir: DataDir = None) -> None:
    """One of the processes of `serve --processes`, which starts them."""
    with _starting(data_dir=data_dir) as settings:
        from wagwalsh_service.api_process import run_one_of_several

        run_one_of_several(settings, descriptor, shared)


@contextmanager
def _starting(**options: Any) -> Iterator["Settings"]:
    """Gives the settings. If the process cannot start, says why and exits."""
    gc.disable()  # Until `resume_collection`.
    # Set before NumPy loads. Small requests gain nothing from threads. Children get their own.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.setdefault("TOKIO_WORKER_THREADS", "2")
    from pydantic import ValidationError

    from wagwalsh_service.settings import Settings

    try:
        if find_spec("fcntl") is None:
            raise StartupError(
                "The service needs a POSIX system, such as Linux. On Windows, run it under WSL or "
                "in a container. The other commands can call it from here, with --url."
            )
        try:
            settings = Settings(**{k: value for k, value in options.items() if value is not None})
        except ValidationError as error:
            faults = [(str(*fault["loc"][:1]).upper(), fault["msg"]) for fault in error.errors()]
            raise StartupError("\n".join(f"WAGWALSH_{k}: {why}" for k, why in faults)) from error
        yield settings
    except StartupError as error:
        typer.echo(f"wagwalsh cannot start. {error}", err=True)
        raise typer.Exit(1) from error
