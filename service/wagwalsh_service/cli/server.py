"""The library's client as commands use it: in the terminal's words, with JSON on request."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wagwalsh.client.watcher import Watcher
from wagwalsh.client.workflows import Workflows
from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.display import note, print_json
from wagwalsh_service.cli.flags import with_flags
from wagwalsh_service.cli.reports import note_reading

if TYPE_CHECKING:
    from wagwalsh.client.api import Api


@dataclass
class Terminal(Watcher):
    noted: list[Json] = field(default_factory=list)
    """The warnings about tables that have been shown."""

    WAIT = "'wagwalsh jobs wait {}'"
    CANCEL = "'wagwalsh jobs cancel {}'"
    SAVE_RESULT = "'wagwalsh jobs result {} -o FILE'"
    FORCE_ALIAS = "wagwalsh aliases set {} {} --force"

    def note(self, text: str) -> None:
        note(with_flags(text))

    def queued(self, job: Json) -> None:
        doing = "Comparing" if job["kind"] == "comparison" else job["kind"].capitalize()
        note(f"{doing} as {job['id']}. Ctrl-C cancels it.")

    def read(self, dataset: Json) -> None:
        note_reading(dataset)
        self.noted += dataset["warnings"]


class Server:
    """What each command is given first."""

    def __init__(self, api: "Api", as_json: bool) -> None:
        self.api, self.as_json = api, as_json
        self.terminal = Terminal(progress=sys.stderr is not None and sys.stderr.isatty())
        self.work = Workflows(api, self.terminal)

    def show(self, result: Json, describe: Callable[[Json], None]) -> None:
        """Print a command's result in the form that was asked for."""
        (print_json if self.as_json else describe)(result)

    def without_noted(self, result: Json) -> Json:
        """A job's result repeats what reading skipped."""
        noted = self.terminal.noted
        return result | {"warnings": [each for each in result["warnings"] if each not in noted]}
