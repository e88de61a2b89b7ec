"""`wagwalsh predict`: from a file to the same rows with their predictions."""

from typing import Annotated

from typer import Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands.jobs import ScoredFormat, scored_format
from wagwalsh_service.cli.display import Json, note, print_warnings
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.files import STANDARD_STREAM, Destination, Output
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_scores, without_noted


def predict(
    api: Api,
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
    destination = Destination(api, output, is_text=chosen == "csv", source=data)
    api.get("models", model)  # A wrong name is better found before the upload.
    dataset = obtain_dataset(api, data, reading)
    job = None
    try:
        note_reading(dataset)
        job = api.send("POST", "models", model, "score", dataset_id=dataset["id"], **scoring)
        job = follow_or_cancel(api, job)
        destination.download("jobs", job["id"], "result", format=chosen)
    except Failure as failure:
        if job is None or failure.code in (Exit.JOB_FAILED, Exit.NOT_FOUND):
            raise
        keep = True  # The table may have come from a pipe, and scoring it may have taken long.
        advice = f"The job is kept: 'wagwalsh jobs result {job['id']} -o FILE' saves its file."
        raise Failure(f"{failure} {advice}", failure.code) from failure
    finally:
        if not keep:
            discard_upload(api, data, dataset, job)
    result = without_noted(job["result"], dataset)
    if destination.name == STANDARD_STREAM:
        print_warnings(result["warnings"])
        return
    api.show(job, lambda job: print_scores(result))
    note(f"Saved {destination.name}.")
