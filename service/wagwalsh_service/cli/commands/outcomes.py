"""`wagwalsh outcomes`: from a file of late labels to how right an alias's answers were."""

from typing import Annotated

from wagwalsh.common.json_objects import Json
from wagwalsh_service.cli.commands.aliases import Name
from wagwalsh_service.cli.files import Data, Reading, source
from wagwalsh_service.cli.flags import OPTIONS, Flags
from wagwalsh_service.cli.reports import print_outcomes
from wagwalsh_service.cli.server import Server


def outcomes(
    server: Server,
    alias: Name,
    data: Data,
    *,
    joining: Annotated[Json, Flags(OPTIONS["outcomes"])],
    reading: Reading,
) -> None:
    """Join a table of ids and labels to the answers that an alias recorded."""
    job = server.work.outcomes(alias, source(data), reading, joining)
    server.show(job, lambda job: print_outcomes(job["result"]))
