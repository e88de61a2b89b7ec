"""`wagwalsh aliases`, and the --alias option of the commands that make a model."""

from typing import Annotated

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands import ModelRef, Paging, delete_each, new_group
from wagwalsh_service.cli.display import Json, local_time, say
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.errors import shown
from wagwalsh_service.ids import ALIAS_RULE, is_alias_name

Name = Annotated[str, Argument(metavar="ALIAS", help="The alias's name.")]
NewAlias = Annotated[
    str | None, Option("--alias", metavar="NAME", help="Point this alias at the new model.")
]


def check_alias(name: str | None) -> None:
    """A bad name is better found before the training than after it."""
    if name is not None and not is_alias_name(name):
        raise Failure(f"{shown(name)} cannot be an alias. A name is {ALIAS_RULE}.")


def publish(api: Api, model: Json, alias: str | None) -> Json:
    """Point the alias, if there is one, at a new model, and give the model as it then is."""
    if alias is None:
        return model
    try:
        api.send("PUT", "aliases", alias, model_id=model["id"])
    except Failure as failure:
        message = f"Model {model['id']} is stored, but the alias {alias} was not set. {failure}"
        raise Failure(message, failure.code) from failure
    return model | {"aliases": [*model["aliases"], alias]}


def _print_alias(alias: Json) -> None:
    say(f"{alias['name']} names {alias['model_id']}.")


def list_aliases(api: Api, paging: Paging) -> None:
    """List the aliases, newest first."""

    def row(alias: Json) -> Json:
        moved = local_time(alias["updated_at"])
        return {"Alias": alias["name"], "Model": alias["model_id"], "Moved": moved}

    paging.show(api, "aliases", noun="aliases", row=row)


def show(api: Api, alias: Name) -> None:
    """Say which model an alias names."""
    api.show(api.get("aliases", alias), _print_alias)


def set_alias(api: Api, alias: Name, model: ModelRef) -> None:
    """Create an alias, or move it to another model."""
    check_alias(alias)
    api.show(api.send("PUT", "aliases", alias, model_id=model), _print_alias)


def rollback(api: Api, alias: Name) -> None:
    """Undo an alias's latest move."""
    api.show(api.call("POST", "aliases", alias, "rollback"), _print_alias)


def history(api: Api, alias: Name, paging: Paging) -> None:
    """List an alias's moves, newest first."""

    def row(move: Json) -> Json:
        return {
            "When": local_time(move["created_at"]),
            "Action": move["action"],
            "Model": move["model_id"],
            "Before": move["previous_model_id"],
        }

    paging.show(api, "aliases", alias, "history", noun="moves", row=row)


def delete(api: Api, aliases: Annotated[list[str], Argument(help="Their names.")]) -> None:
    """Delete aliases and their history. Their models stay."""
    delete_each(api, "aliases", aliases)


app = new_group(
    "Name models, promote them and roll back.",
    list=list_aliases,
    show=show,
    set=set_alias,
    rollback=rollback,
    history=history,
    delete=delete,
)
