"""`wagwalsh train`: from a file to a model and its report."""

import json
from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal

from typer import Option

from wagwalsh_service.cli.aliases import NewAlias, check_alias, publish
from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands import TimeLimit, pairs
from wagwalsh_service.cli.display import Json, say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.following import follow_or_cancel
from wagwalsh_service.cli.reading import Data, Reading, discard_upload, obtain_dataset
from wagwalsh_service.cli.reports import note_reading, print_model


@dataclass(frozen=True)
class Training:
    """The fields of a training job. What is left out takes the server's default."""

    target: Annotated[str, Option("--target", "-t", metavar="COLUMN", help="What to predict.")]
    algorithm: Annotated[
        Literal["auto", "wagged_slp", "walsh_mlp"] | None,
        Option(help="auto, the default, compares the other two."),
    ] = None
    preset: Annotated[
        Literal["default", "paper"] | None, Option(help="paper takes the published settings.")
    ] = None
    params: Annotated[
        list[str] | None,
        Option("--param", metavar="NAME=VALUE", help="A parameter of --algorithm. Repeatable."),
    ] = None
    seed: Annotated[int | None, Option(metavar="N", help="One seed gives one model.")] = None
    cv_folds: Annotated[int | None, Option(metavar="N", help="Folds behind the report.")] = None
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="COLUMN", help="Learn from these alone. Repeatable."),
    ] = None
    drop: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Do not learn from these. Repeatable.")
    ] = None
    group_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Hold out rows that share its value together.")
    ] = None
    time_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Validate each period on earlier ones alone.")
    ] = None
    positive_class: Annotated[
        str | None, Option(metavar="CLASS", help="The class of interest.")
    ] = None
    threshold: Annotated[
        float | None, Option(metavar="P", help="Answer --positive-class from this probability up.")
    ] = None
    class_weight: Annotated[
        list[str] | None,
        Option(
            metavar="CLASS=WEIGHT", help="Favour a class in the label, or: balanced. Repeatable."
        ),
    ] = None
    sweep: Annotated[
        bool, Option("--sweep", help="walsh_mlp: report error by hidden nodes and epochs.")
    ] = False
    sweep_nodes: Annotated[
        list[int] | None, Option(metavar="N", help="Sweep these hidden nodes. Repeatable.")
    ] = None
    sweep_epochs: Annotated[
        list[int] | None, Option(metavar="N", help="Sweep these epochs. Repeatable.")
    ] = None
    bias_variance: Annotated[
        bool, Option("--bias-variance", help="walsh_mlp: report bias and variance.")
    ] = False
    time_limit: TimeLimit = None

    def spec(self) -> Json:
        if self.columns and self.drop:
            raise Failure("Give --column or --drop, not both.")
        spec = asdict(self)
        del spec["drop"]
        grid = {"n_hidden": spec.pop("sweep_nodes"), "epochs": spec.pop("sweep_epochs")}
        grid = {name: values for name, values in grid.items() if values}
        spec["time_limit_seconds"] = spec.pop("time_limit")
        return spec | {
            "params": _typed(pairs(self.params, "--param", "n_members=50")),
            "columns": self.columns or None,
            "class_weight": "balanced"
            if self.class_weight == ["balanced"]
            else _typed(pairs(self.class_weight, "--class-weight", "yes=5, or is balanced")),
            "sweep": grid if grid or self.sweep else None,
        }

    def remaining_columns(self, dataset: Json) -> list[str]:
        """What the server would learn from, less the dropped ones."""
        from wagwalsh.schema.names import match_names, nearest

        names = [column["name"] for column in dataset["columns"]]
        unwanted = [*(self.drop or ()), self.target, *filter(None, [self.group_column])]
        found = {name: match_names([name], names).get(name) for name in unwanted}
        for name in self.drop or ():
            if found[name] is None:
                raise Failure(
                    f"--drop names {name!r}, which is not a column of the table. "
                    f"The nearest name is {nearest(name, names)!r}."
                )
        usable = (column["name"] for column in dataset["columns"] if not column["left_out"])
        if remaining := [name for name in usable if name not in found.values()]:
            return remaining
        raise Failure("--drop leaves no column to learn from.")


def _typed(settings: dict[str, str]) -> Json | None:
    def read(text: str) -> Any:
        try:
            return json.loads(text.lower())
        except ValueError:
            return text

    return {name: read(text) for name, text in settings.items()} or None


def train(
    api: Api,
    data: Data,
    training: Training,
    reading: Reading,
    alias: NewAlias = None,
    wait: Annotated[bool, Option(help="Wait for the model, or only print the job's id.")] = True,
) -> None:
    """Train a model on a table, and print its report."""
    check_alias(alias)
    if alias is not None and not wait:
        raise Failure("--alias needs the finished model, so it cannot go with --no-wait.")
    spec = training.spec()
    dataset = obtain_dataset(api, data, reading)
    try:
        note_reading(dataset)
        if training.drop:
            spec["columns"] = training.remaining_columns(dataset)
        job = api.send("POST", "jobs", dataset_id=dataset["id"], **spec)
    except Failure:
        discard_upload(api, data, dataset)
        raise
    if not wait:
        api.show(job, lambda job: say(job["id"]))
        return
    model = api.get("models", follow_or_cancel(api, job)["model_id"])
    api.show(publish(api, model, alias), print_model)
