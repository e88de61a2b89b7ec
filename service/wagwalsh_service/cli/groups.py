"""What all client commands share: the connection's options, paging, and how they fail."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, is_dataclass
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

import typer

from wagwalsh.client.defaults import DEFAULT_URL
from wagwalsh.common.json_objects import Json
from wagwalsh.errors import WagwalshError
from wagwalsh_service.cli.display import note, print_json, print_table
from wagwalsh_service.cli.explaining import explain
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.flags import Flags
from wagwalsh_service.cli.server import Server

Url = Annotated[
    str | None,
    typer.Option(
        "--url", metavar="URL", help=f"The server. By default WAGWALSH_URL, or {DEFAULT_URL}."
    ),
]
ApiKey = Annotated[
    str | None,
    typer.Option(
        "--api-key", metavar="KEY", help="By default WAGWALSH_API_KEY, which others cannot see."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ModelRef = Annotated[str, typer.Argument(metavar="MODEL", help="A model's id, or an alias.")]


@dataclass(frozen=True)
class Connection:
    url: Url = None
    api_key: ApiKey = None
    as_json: AsJson = False

    @contextmanager
    def open(self, outer: "Connection") -> Iterator[Server]:
        """`outer` holds the same options, as given before the command's name."""
        from wagwalsh.client.api import Api

        with closing(Api(self.url or outer.url, self.api_key or outer.api_key)) as api:
            yield Server(api, self.as_json or outer.as_json)


@dataclass(frozen=True)
class Paging:
    limit: Annotated[int, typer.Option(min=1, max=1000, help="The most entries to list.")] = 50
    offset: Annotated[int, typer.Option(min=0, help="Entries to skip, from the newest.")] = 0

    def show(
        self,
        server: Server,
        *path: str,
        noun: str,
        row: Callable[[Json], Json],
        **filters: str | None,
    ) -> None:
        page = server.api.get(*path, limit=self.limit, offset=self.offset, **filters)
        shown = self.offset + len(page["items"])
        if server.as_json:
            print_json(page)
        elif not page["items"]:
            note(f"No {noun}" + (f" after the first {page['total']:,}." if page["total"] else "."))
        else:
            print_table([row(item) for item in page["items"]])
            if shown < page["total"]:
                note(f"{page['total'] - shown:,} more: add --offset {shown}.")


def new_group(description: str, **commands: Callable[..., None]) -> typer.Typer:
    group = typer.Typer(help=description, no_args_is_help=True, rich_markup_mode=None)
    add_commands(group, **commands)
    return group


def add_commands(app: typer.Typer, **commands: Callable[..., None]) -> None:
    for name, command in commands.items():
        app.command(name, help=command.__doc__)(_for_typer(command))


def _for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """A command takes a `Server` first. A dataclass or `Flags` stands for a group of options."""
    _, *parameters = signature(command).parameters.values()
    parameters.append(Parameter("connection", Parameter.KEYWORD_ONLY, annotation=Connection))
    groups = {p.name: group for p in parameters if (group := _group(p.annotation))}

    def run(context: typer.Context, **given: Any) -> None:
        try:
            for name, group in groups.items():
                given[name] = group(**{key: given.pop(key) for key in signature(group).parameters})
            with given.pop("connection").open(context.obj) as server:
                command(server, **given)
        except KeyboardInterrupt:
            raise typer.Exit(Exit.INTERRUPTED) from None
        except BrokenPipeError:  # Typer would exit with 1, which means a failed job.
            raise typer.Exit(Exit.PIPE_CLOSED) from None
        except (Failure, WagwalshError, OSError) as error:
            message, code = explain(error)
            note(f"Error: {message}")
            raise typer.Exit(code) from None
        finally:
            _drop_unwritable_output()

    flat = [Parameter("context", Parameter.KEYWORD_ONLY, annotation=typer.Context)]
    for parameter in parameters:
        group = groups.get(parameter.name)
        members = signature(group).parameters.values() if group else [parameter]
        flat += [member.replace(kind=Parameter.KEYWORD_ONLY) for member in members]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run


def _group(annotation: Any) -> Any:
    if is_dataclass(annotation):
        return annotation
    return next((mark for mark in get_args(annotation) if isinstance(mark, Flags)), None)


def _drop_unwritable_output() -> None:
    """Python would try it again at exit, print that error, and change the exit code."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                stream.close()


def delete_each(server: Server, collection: str, names: list[str], **query: Any) -> None:
    """Stops at the first that cannot be deleted, having named those that were."""
    for name in names:
        server.api.delete(collection, name, **query)
        note(f"Deleted {name}.")
    if server.as_json:
        print_json({"deleted": names})
