"""`wagwalsh aliases`, and the --alias option of the commands that make a model."""

from dataclasses import dataclass
from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, local_time, say
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.groups import ModelRef, Paging, delete_each, new_group
from wagwalsh_service.errors import shown
from wagwalsh_service.ids import ALIAS_RULE, MAX_NOTE_LENGTH, is_alias_name

Name = Annotated[str, Argument(metavar="ALIAS", help="The alias's name.")]
Force = Annotated[bool, Option("--force", help="Move the alias even if that would break callers.")]
Note = Annotated[
    str | None, Option("--note", metavar="TEXT", help="Why the alias moves, for its history.")
]


def check_alias(name: str) -> None:
    if not is_alias_name(name):
        raise Failure(f"{shown(name)} cannot be an alias. A name is {ALIAS_RULE}.")


@dataclass
class Promotion:
    """The options of a command that makes a model. Faults in them are found before the work."""

    alias: Annotated[
        str | None, Option("--alias", metavar="NAME", help="Point this alias at the new model.")
    ] = None
    force: Force = False
    note: Note = None

    def __post_init__(self) -> None:
        if self.alias is not None:
            check_alias(self.alias)
        elif self.force or self.note is not None:
            raise Failure("--force and --note are about moving an alias, so they need --alias.")
        if len(self.note or "") > MAX_NOTE_LENGTH:
            raise Failure(f"--note takes at most {MAX_NOTE_LENGTH:,} characters.")

    def publish(self, api: Api, model: Json) -> Json:
        """Point the alias, if there is one, at a new model, and give the model as it then is."""
        alias, model_id = self.alias, model["id"]
        if alias is None:
            return model
        try:
            api.send("PUT", "aliases", alias, model_id=model_id, force=self.force, note=self.note)
        except Failure as failure:
            message = f"Model {model_id} is stored, but the alias {alias} was not set. {failure}"
            if failure.code == Exit.CONFLICT:
                message += f" For this model: wagwalsh aliases set {alias} {model_id} --force"
            raise Failure(message, failure.code) from failure
        return model | {"aliases": [*model["aliases"], alias]}


def _print_alias(alias: Json) -> None:
    say(f"{alias['name']} names {alias['model_id']}.")
    if alias["record"]:
        say(f"It records rows and answers {_recording(alias['record'])}.")


def _recording(record: Json) -> str:
    return f"by {record['id_column']}, for {record['days']:g} day{'s' * (record['days'] != 1)}"


def list_aliases(api: Api, paging: Paging) -> None:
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

    paging.show(api, "aliases", noun="aliases", row=row)


def show(api: Api, alias: Name) -> None:
    """Say which model an alias names, and what it records."""
    api.show(api.get("aliases", alias), _print_alias)


def set_alias(
    api: Api, alias: Name, model: ModelRef, force: Force = False, note: Note = None
) -> None:
    """Create an alias, or move it to another model that will not break its callers."""
    check_alias(alias)
    moved = api.send("PUT", "aliases", alias, model_id=model, force=force, note=note)
    api.show(moved, _print_alias)


def record(
    api: Api,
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
    given: Json = {"id_column": id_column, "days": days}
    given = {name: value for name, value in given.items() if value is not None}
    if off and given:
        raise Failure("--off takes neither --id-column nor --days.")
    setting = None if off else (api.get("aliases", alias)["record"] or {}) | given
    if setting is not None and "id_column" not in setting:
        raise Failure("Name the column that identifies a row, as in --id-column customer_id.")
    api.show(api.send("PUT", "aliases", alias, record=setting), _print_alias)


def rollback(api: Api, alias: Name, note: Note = None) -> None:
    """Undo an alias's latest move."""
    api.show(api.send("POST", "aliases", alias, "rollback", note=note), _print_alias)


def history(api: Api, alias: Name, paging: Paging) -> None:
    """List an alias's moves, newest first."""

    def row(move: Json) -> Json:
        return {
            "When": local_time(move["created_at"]),
            "Action": "forced" if move["forced"] else move["action"],
            "Model": move["model_id"],
            "Before": move["previous_model_id"],
            "Note": " ".join(filter(None, [move["note"], *move["differences"]])) or None,
        }

    paging.show(api, "aliases", alias, "history", noun="moves", row=row)


def delete(api: Api, aliases: Annotated[list[str], Argument(help="Their names.")]) -> None:
    """Delete aliases, their history and the rows that they recorded. Their models stay."""
    delete_each(api, "aliases", aliases)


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
