"""`wagwalsh outcomes`: from a file of late labels to how right an alias's answers were."""

from typing import Annotated

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands.aliases import Name
from wagwalsh_service.cli.display import Json
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_outcomes


def outcomes(
    api: Api,
    alias: Name,
    data: Data,
    *,
    joining: Annotated[Json, Flags(OPTIONS["outcomes"])],
    reading: Reading,
) -> None:
    """Join a table of ids and labels to the answers that an alias recorded."""
    api.get("aliases", alias)
    dataset = obtain_dataset(api, data, reading)
    try:
        note_reading(dataset)
        job = api.send("POST", "aliases", alias, "outcomes", dataset_id=dataset["id"], **joining)
        job = follow_or_cancel(api, job)
    finally:
        discard_upload(api, data, dataset)
    api.show(job, lambda job: print_outcomes(job["result"]))
