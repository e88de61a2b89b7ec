"""How a caller hears of work on a server. This one is a Python program; the command has its own."""

import logging
from dataclasses import dataclass
from typing import ClassVar
from warnings import warn

from wagwalsh.common.json_objects import Json
from wagwalsh.common.progress import Progress
from wagwalsh.errors import TableWarning

logger = logging.getLogger("wagwalsh.client")


@dataclass
class Watcher:
    progress: Progress | bool | None = None

    # The calls that a message may advise.
    WAIT: ClassVar = "wait({!r})"
    CANCEL: ClassVar = "cancel({!r})"
    SAVE_RESULT: ClassVar = "download_scored({!r}, FILE)"
    FORCE_ALIAS: ClassVar = "set_alias({!r}, {!r}, force=True)"

    def note(self, text: str) -> None:
        logger.warning(text)

    def queued(self, job: Json) -> None:
        logger.info("Queued the %s job %s.", job["kind"], job["id"])

    def read(self, dataset: Json) -> None:
        """The caller never sees its profile, with the lines and sheets that were skipped."""
        from wagwalsh.tables.profile import TableProfile

        for notice in TableProfile.model_validate(dataset).file_warnings:
            warn(notice.message, TableWarning, stacklevel=2)
