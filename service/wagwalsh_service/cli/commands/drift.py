"""`wagwalsh drift`: whether live traffic, or a table, is still like training."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.files import Reading, source
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reports import print_drift
from wagwalsh_service.cli.server import Server


def drift(
    server: Server,
    model: ModelRef,
    data: Annotated[
        str | None,
        Argument(metavar="[DATA]", help="A table's file or a dataset's id, in place of traffic."),
    ] = None,
    *,
    hours: Annotated[
        float | None, Option(metavar="N", help="How much traffic to look at. [default: 24]")
    ] = None,
    check: Annotated[
        bool, Option("--check", help="Exit with 8 if there is drift, or 9 if it cannot tell.")
    ] = False,
    reading: Reading,
) -> None:
    """Say whether a model's live traffic, or a table, has drifted from its training."""
    found = server.work.drift(model, None if data is None else source(data), reading, hours)
    server.show(found, print_drift)
    if check and found["status"] != "ok":
        code = Exit.DRIFTED if found["status"] == "drifted" else Exit.UNCHECKED
        raise Failure(found["summary"], code)
