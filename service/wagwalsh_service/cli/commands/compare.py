"""`wagwalsh compare`: which of several models does best on a table."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.files import Data, Reading, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.reports import print_comparison
from wagwalsh_service.cli.server import Server

_OPTIONS = {name: option for name, option in OPTIONS["comparison"].items() if name != "models"}


def compare(
    server: Server,
    data: Data,
    models: Annotated[
        list[str],
        Argument(metavar="MODEL MODEL...", help="Ids or aliases, the present model first."),
    ],
    *,
    options: Annotated[Json, Flags(_OPTIONS)],
    keep: Annotated[
        bool, Option("--keep", help="Leave the table and the job on the server.")
    ] = False,
    reading: Reading,
) -> None:
    """Say which model does best on a table with labels."""
    job = server.work.compare(models, source(data), reading, options, keep)
    server.show(job, lambda job: print_comparison(server.without_noted(job["result"])))
