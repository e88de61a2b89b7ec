"""`wagwalsh train` and `retrain`: from a file to a model and its report."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands.aliases import Promotion
from wagwalsh_service.cli.display import Json, say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_model
from wagwalsh_service.ids import is_id

Wait = Annotated[bool, Option(help="Wait for the model, or only print the job's id.")]


def train(
    api: Api,
    data: Data,
    *,
    spec: Annotated[Json, Flags(OPTIONS["training"])],
    reading: Reading,
    promotion: Promotion,
    wait: Wait = True,
) -> None:
    """Train a model on a table, and print its report."""
    _check_wait(promotion, wait)
    if "drop" in spec and "columns" in spec:
        raise Failure("Give --column or --drop, not both.")
    with _datasets(api, [data], reading) as [dataset_id]:
        job = api.send("POST", "jobs", dataset_id=dataset_id, **spec)
    _finish(api, job, promotion, wait)


def retrain(
    api: Api,
    model: ModelRef,
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="All the tables: files, or datasets' ids.")
    ],
    *,
    limit: Annotated[
        Json, Flags({"time_limit_seconds": OPTIONS["training"]["time_limit_seconds"]})
    ],
    reading: Reading,
    promotion: Promotion,
    wait: Wait = True,
) -> None:
    """Train a model again, with its own options, on some tables stacked."""
    _check_wait(promotion, wait)
    if len(set(data)) < len(data):
        raise Failure("A table is named twice, which would repeat its rows.")
    api.get("models", model)  # A wrong name is better found before the uploads.
    with _datasets(api, data, reading) as dataset_ids:
        job = api.send("POST", "models", model, "retrain", dataset_ids=dataset_ids, **limit)
    _finish(api, job, promotion, wait)


def _check_wait(promotion: Promotion, wait: bool) -> None:
    if promotion.alias is not None and not wait:
        raise Failure("--alias needs the finished model, so it cannot go with --no-wait.")


@contextmanager
def _datasets(api: Api, tables: list[str], reading: Json) -> Iterator[list[str]]:
    """The tables' ids. If the job is refused, the uploads go, and the message names their files."""
    has_files = not all(is_id(data, "ds") for data in tables)
    obtained: dict[str, Json] = {}
    try:
        for data in tables:
            is_read = has_files and is_id(data, "ds")
            obtained[data] = obtain_dataset(api, data, {} if is_read else reading)
            note_reading(obtained[data])
        yield [dataset["id"] for dataset in obtained.values()]
    except Failure as failure:
        message = str(failure)
        for data, dataset in obtained.items():
            discard_upload(api, data, dataset)
            message = message.replace(dataset["id"], data)
        raise Failure(message, failure.code) from failure


def _finish(api: Api, job: Json, promotion: Promotion, wait: bool) -> None:
    if not wait:
        api.show(job, lambda job: say(job["id"]))
        return
    model = api.get("models", follow_or_cancel(api, job)["model_id"])
    api.show(promotion.publish(api, model), print_model)
