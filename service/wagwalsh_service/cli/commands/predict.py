"""`wagwalsh predict`: from a file to the same rows with their predictions."""

from typing import Annotated

from typer import Option

from wagwalsh.client.files import scored_format
from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.commands.jobs import ScoredFormat
from wagwalsh_service.cli.display import note, print_warnings
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import STANDARD_STREAM, Data, Destination, Output, Reading, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reports import print_scores
from wagwalsh_service.cli.server import Server


def predict(
    server: Server,
    model: ModelRef,
    data: Data,
    *,
    output: Output = STANDARD_STREAM,
    format: ScoredFormat = None,
    scoring: Annotated[Json, Flags(OPTIONS["scoring"])],
    keep: Annotated[
        bool, Option("--keep", help="Leave the table and the scored file on the server.")
    ] = False,
    reading: Reading,
) -> None:
    """Score every row of a table with a model."""
    chosen = scored_format(output, format)
    if "by" in scoring and output == STANDARD_STREAM:
        raise Failure("--by prints its figures on standard output, so name a file with --output.")
    destination = Destination(server, output, is_text=chosen == "csv", data=source(data))
    with server.work.scored(model, source(data), reading, scoring, keep) as job:
        destination.download("jobs", job["id"], "result", format=chosen)
    result = server.without_noted(job["result"])
    if destination.name == STANDARD_STREAM:
        print_warnings(result["warnings"])
        return
    server.show(job, lambda job: print_scores(result))
    note(f"Saved {destination.name}.")
