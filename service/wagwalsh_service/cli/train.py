"""`wagwalsh train`: from a file to a model and its report."""

from typing import Annotated

from typer import Option

from wagwalsh_service.cli.aliases import Promotion
from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_model


def train(
    api: Api,
    data: Data,
    *,
    spec: Annotated[Json, Flags(OPTIONS["training"])],
    reading: Reading,
    promotion: Promotion,
    wait: Annotated[bool, Option(help="Wait for the model, or only print the job's id.")] = True,
) -> None:
    """Train a model on a table, and print its report."""
    if promotion.alias is not None and not wait:
        raise Failure("--alias needs the finished model, so it cannot go with --no-wait.")
    if "drop" in spec and "columns" in spec:
        raise Failure("Give --column or --drop, not both.")
    dataset = obtain_dataset(api, data, reading)
    try:
        note_reading(dataset)
        job = api.send("POST", "jobs", dataset_id=dataset["id"], **spec)
    except Failure:
        discard_upload(api, data, dataset)
        raise
    if not wait:
        api.show(job, lambda job: say(job["id"]))
        return
    model = api.get("models", follow_or_cancel(api, job)["model_id"])
    api.show(promotion.publish(api, model), print_model)
