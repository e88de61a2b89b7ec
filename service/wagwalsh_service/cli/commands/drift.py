"""`wagwalsh drift`: whether live traffic, or a table, is still like training."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, local_time, percent, print_table, say
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reading import Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading


def drift(
    api: Api,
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
    if data is None and reading:
        raise Failure("Options for reading need a table's file.")
    if data is not None and hours is not None:
        raise Failure("--hours is for live traffic. Leave out either it or the table.")
    if data is None:
        found = api.get("models", model, "drift", hours=hours)
    else:
        found = _drift_of_table(api, model, data, reading)
    api.show(found, print_drift)
    if check and found["status"] != "ok":
        code = Exit.DRIFTED if found["status"] == "drifted" else Exit.UNCHECKED
        raise Failure(found["summary"], code)


def _drift_of_table(api: Api, model: str, data: str, reading: Json) -> Json:
    model_id = api.get("models", model)["id"]  # By its id, so that an alias records nothing.
    dataset, job = obtain_dataset(api, data, reading), None
    try:
        note_reading(dataset)
        job = api.send("POST", "models", model_id, "score", dataset_id=dataset["id"])
        found: Json = follow_or_cancel(api, job)["result"]["drift"]
        return found
    finally:
        discard_upload(api, data, dataset, job)


def print_drift(found: Json) -> None:
    if "since" in found:
        say(f"Traffic to {found['model_id']} since {local_time(found['since'])}")
    say(found["summary"], bold=True)
    if drifted := [column for column in found["columns"] if column["drifted"]]:
        say()
        print_table(
            [
                {
                    "Column": column["name"],
                    "Importance": percent(column["importance"]),
                    "Distance": f"{column['distance']:.2f}",
                    "Change": column["change"],
                }
                for column in drifted
            ]
        )
    if expected := found["expected_accuracy"]:
        say()
        print_table(
            [
                {"Label": c["label"], "Held out": percent(c["training"]), "Now": percent(c["now"])}
                for c in found["predictions"]["classes"]
            ]
        )
        say()
        say(
            f"Expected accuracy is {percent(expected['value'])}, against "
            f"{percent(expected['held_out'])} held out. {expected['caveat']}"
        )
