"""A command's table, as a dataset on the server."""

import json
from contextlib import suppress
from typing import Annotated

from typer import Argument

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import upload
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.ids import is_id

Data = Annotated[
    str, Argument(metavar="DATA", help="A table's file, - for standard input, or a dataset's id.")
]
Reading = Annotated[Json, Flags(OPTIONS["reading"])]


def upload_table(api: Api, file: str, reading: Json) -> Json:
    form = {
        k: value if isinstance(value, str) else json.dumps(value) for k, value in reading.items()
    }
    return upload(api, "datasets", file, form)


def obtain_dataset(api: Api, data: str, reading: Json) -> Json:
    if not is_id(data, "ds"):
        return upload_table(api, data, reading)
    if reading:
        raise Failure(
            f"{data} has been read already, so options for reading cannot apply. Name its file, "
            "or change a column's kind with 'wagwalsh datasets update'."
        )
    return api.get("datasets", data)


def discard_upload(api: Api, data: str, dataset: Json, job: Json | None = None) -> None:
    """Delete the dataset and job that a command made. Failing to must not hide how it ended."""
    if job is not None:
        with suppress(Failure):
            api.delete("jobs", job["id"])
    if dataset["id"] != data:
        with suppress(Failure):
            api.delete("datasets", dataset["id"])
