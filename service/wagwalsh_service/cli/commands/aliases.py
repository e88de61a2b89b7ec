"""`wagwalsh aliases`, and the --alias option of the commands that make a model."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from wagwalsh.client import workflows
from wagwalsh.common.ids import check_alias_name
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time
from wagwalsh_service.cli.display import say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.groups import ModelRef, Paging, delete_each, new_group
from wagwalsh_service.cli.server import Server

Name = Annotated[str, Argument(metavar="ALIAS", help="The alias's name.")]
Force = Annotated[bool, Option("--force", help="Move the alias even if that would break callers.")]
Note = Annotated[
    str | None, Option("--note", metavar="TEXT", help="Why the alias moves, for its history.")
]


@dataclass(frozen=True)
class Promotion(workflows.Promotion):
    """The options of a command that makes a model."""

    alias: Annotated[
        str | None, Option("--alias", metavar="NAME", help="Point this alias at the new model.")
    ] = None
    force: Force = False
    note: Note = None


def _print_alias(alias: Json) -> None:
    say(f"{alias['name']} names {alias['model_id']}.")
    if alias["record"]:
        say(f"It records rows and answers {_recording(alias['record'])}.")


def _recording(record: Json) -> str:
    return f"by {record['id_column']}, for {record['days']:g} day{'s' * (record['days'] != 1)}"


def list_aliases(server: Server, paging: Paging) -> None:
    """List the aliases, newest first."""

    def row(alias: Json) -> Json:
        moved = local_time(alias["updated_at"])
        records = alias["record"] and _recording(alias["record"])
        return {
            "Alias": alias["name"],
            "Model": alias["model_id"],
            "Moved": moved,
            "Records": records,
        }

    paging.show(server, "aliases", noun="aliases", row=row)


def show(server: Server, alias: Name) -> None:
    """Say which model an alias names, and what it records."""
    server.show(server.api.get("aliases", alias), _print_alias)


def set_alias(
    server: Server, alias: Name, model: ModelRef, force: Force = False, note: Note = None
) -> None:
    """Create an alias, or move it to another model that will not break its callers."""
    check_alias_name(alias)
    moved = server.api.send("PUT", "aliases", alias, model_id=model, force=force, note=note)
    server.show(moved, _print_alias)


def record(
    server: Server,
    alias: Name,
    id_column: Annotated[
        str | None, Option(metavar="COLUMN", help="The column that identifies a row.")
    ] = None,
    days: Annotated[
        float | None, Option(metavar="N", help="How long rows are kept. At first, 90.")
    ] = None,
    off: Annotated[
        bool, Option("--off", help="Stop. What is kept stays until it expires.")
    ] = False,
) -> None:
    """Keep an alias's rows and answers, so that 'wagwalsh outcomes' can join labels to them."""
    if not off:
        server.show(server.work.record(alias, id_column, days), _print_alias)
    elif id_column is None and days is None:
        server.show(server.work.stop_recording(alias), _print_alias)
    else:
        raise Failure("--off takes neither --id-column nor --days.")


def rollback(server: Server, alias: Name, note: Note = None) -> None:
    """Undo an alias's latest move."""
    server.show(server.api.send("POST", "aliases", alias, "rollback", note=note), _print_alias)


def history(server: Server, alias: Name, paging: Paging) -> None:
    """List an alias's moves, newest first."""

    def row(move: Json) -> Json:
        return {
            "When": local_time(move["created_at"]),
            "Action": "forced" if move["forced"] else move["action"],
            "Model": move["model_id"],
            "Before": move["previous_model_id"],
            "Note": " ".join(filter(None, [move["note"], *move["differences"]])) or None,
        }

    paging.show(server, "aliases", alias, "history", noun="moves", row=row)


def delete(server: Server, aliases: Annotated[list[str], Argument(help="Their names.")]) -> None:
    """Delete aliases, their history and the rows that they recorded. Their models stay."""
    delete_each(server, "aliases", aliases)


app = new_group(
    "Name models, promote them and roll back.",
    list=list_aliases,
    show=show,
    set=set_alias,
    record=record,
    rollback=rollback,
    history=history,
    delete=delete,
)
