"""`wagwalsh train`: from a file to a model and its report."""

from typing import Annotated

from typer import Option

from wagwalsh_service.cli.aliases import NewAlias, check_alias, publish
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
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Do not learn from these. Repeatable.")
    ] = None,
    reading: Reading,
    alias: NewAlias = None,
    wait: Annotated[bool, Option(help="Wait for the model, or only print the job's id.")] = True,
) -> None:
    """Train a model on a table, and print its report."""
    check_alias(alias)
    if alias is not None and not wait:
        raise Failure("--alias needs the finished model, so it cannot go with --no-wait.")
    if drop and "columns" in spec:
        raise Failure("Give --column or --drop, not both.")
    dataset = obtain_dataset(api, data, reading)
    try:
        note_reading(dataset)
        if drop:
            spec["columns"] = _remaining_columns(dataset, spec, drop)
        job = api.send("POST", "jobs", dataset_id=dataset["id"], **spec)
    except Failure:
        discard_upload(api, data, dataset)
        raise
    if not wait:
        api.show(job, lambda job: say(job["id"]))
        return
    model = api.get("models", follow_or_cancel(api, job)["model_id"])
    api.show(publish(api, model, alias), print_model)


def _remaining_columns(dataset: Json, spec: Json, drop: list[str]) -> list[str]:
    """What the server would learn from, less the dropped ones."""
    from wagwalsh.schema.names import match_names, nearest

    names = [column["name"] for column in dataset["columns"]]
    unwanted = [*drop, spec["target"], *filter(None, [spec.get("group_column")])]
    found = {name: match_names([name], names).get(name) for name in unwanted}
    for name in drop:
        if found[name] is None:
            raise Failure(
                f"--drop names {name!r}, which is not a column of the table. "
                f"The nearest name is {nearest(name, names)!r}."
            )
    usable = (column["name"] for column in dataset["columns"] if not column["left_out"])
    if remaining := [name for name in usable if name not in found.values()]:
        return remaining
    raise Failure("--drop leaves no column to learn from.")
