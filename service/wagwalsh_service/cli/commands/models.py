"""`wagwalsh models`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time, percent
from wagwalsh_service.cli.commands.aliases import Promotion
from wagwalsh_service.cli.display import print_json
from wagwalsh_service.cli.files import Destination, Output, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import ModelRef, Paging, delete_each, new_group
from wagwalsh_service.cli.reports import print_model
from wagwalsh_service.cli.server import Server

FORMAT_BY_ENDING = {".onnx": "onnx", ".csv": "held-out"}


def list_models(server: Server, paging: Paging) -> None:
    """List the models, newest first."""

    def row(model: Json) -> Json:
        return {
            "Id": model["id"],
            "Created": local_time(model["created_at"]),
            "Algorithm": model["algorithm"],
            "Accuracy": "damaged"
            if model.get("damaged")
            else percent(model["metrics"]["accuracy"]),
            "Target": model["target"],
            "Aliases": ",".join(model["aliases"]) or None,
        }

    paging.show(server, "models", noun="models", row=row)


def show(server: Server, model: ModelRef) -> None:
    """Print a model's report."""
    server.show(server.api.get("models", model), print_model)


def schema(server: Server, model: ModelRef) -> None:
    """Print the JSON Schema of a model's rows, with an example."""
    print_json(server.api.get("models", model, "schema"))


def download(
    server: Server,
    model: ModelRef,
    output: Output,
    format: Annotated[
        Literal["model", "onnx", "held-out"] | None,
        Option(help="By default onnx for a name in .onnx, held-out for .csv, and otherwise model."),
    ] = None,
) -> None:
    """Save a model's file, its ONNX export, or its held-out predictions."""
    chosen = format or FORMAT_BY_ENDING.get(Path(output).suffix.lower(), "model")
    destination = Destination(server, output, is_text=chosen == "held-out")
    destination.deliver("models", model, "file" if chosen == "model" else chosen)


def upload_model(
    server: Server,
    file: Annotated[str, Argument(metavar="FILE", help="A model file, or - for standard input.")],
    promotion: Promotion,
) -> None:
    """Store a model file from the library or another server."""
    stored = server.work.upload("models", source(file), {})
    server.show(server.work.publish(stored, promotion), print_model)


def decide(
    server: Server,
    model: ModelRef,
    choice: Annotated[Json, Flags(OPTIONS["decision"])],
    promotion: Promotion,
) -> None:
    """Make a copy of a model with another threshold, without training, and print its report."""
    decided = server.api.send("POST", "models", model, "decision", **choice)
    server.show(server.work.publish(decided, promotion), print_model)


def delete(server: Server, models: Annotated[list[str], Argument(help="Their ids.")]) -> None:
    """Delete models that no alias names."""
    delete_each(server, "models", models)


app = new_group(
    "Inspect, download, upload and delete models, and choose their thresholds.",
    list=list_models,
    show=show,
    schema=schema,
    decide=decide,
    download=download,
    upload=upload_model,
    delete=delete,
)
