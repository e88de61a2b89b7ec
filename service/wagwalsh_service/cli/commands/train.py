"""`wagwalsh train` and `retrain`: from a file to a model and its report."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.commands.aliases import Promotion
from wagwalsh_service.cli.display import say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import Data, Reading, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.groups import ModelRef
from wagwalsh_service.cli.reports import print_model
from wagwalsh_service.cli.server import Server

Wait = Annotated[bool, Option(help="Wait for the model, or only print the job's id.")]


def train(
    server: Server,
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
    job = server.work.queue_training(source(data), reading, spec)
    _finish(server, job, promotion, wait)


def retrain(
    server: Server,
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
    job = server.work.queue_retraining(model, [*map(source, data)], reading, limit)
    _finish(server, job, promotion, wait)


def _check_wait(promotion: Promotion, wait: bool) -> None:
    if promotion.alias is not None and not wait:
        raise Failure("--alias needs the finished model, so it cannot go with --no-wait.")


def _finish(server: Server, job: Json, promotion: Promotion, wait: bool) -> None:
    if wait:
        server.show(server.work.trained(job, promotion), print_model)
    else:
        server.show(job, lambda job: say(job["id"]))
