"""`wagwalsh compare`: which of several models does best on a table."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_comparison, without_noted

_OPTIONS = {name: option for name, option in OPTIONS["comparison"].items() if name != "models"}


def compare(
    api: Api,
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
    if len(models) < 2:
        raise Failure("Name at least two models, after the table.")
    for model in models:  # Before the upload, which may be long.
        api.get("models", model)
    dataset = obtain_dataset(api, data, reading)
    job = None
    try:
        note_reading(dataset)
        job = api.send("POST", "comparisons", dataset_id=dataset["id"], models=models, **options)
        job = follow_or_cancel(api, job)
    finally:
        if not keep:
            discard_upload(api, data, dataset, job)
    api.show(job, lambda job: print_comparison(without_noted(job["result"], dataset)))
