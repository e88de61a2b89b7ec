"""One JSON object per line on standard error. Keys and cell values never appear in it."""

import asyncio
import logging
import select
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

BUFFER_SECONDS = 0.1
_CHATTY_LOGGERS = ("alembic", "dbos", "httpx", "sqlalchemy")
# "color_message" is uvicorn's copy of the message, with terminal escapes.
_RECORD_ATTRIBUTES = frozenset([*vars(logging.makeLogRecord({})), "message", "color_message"])
_LINE_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z


def configure_logging(level: str = "info") -> None:
    """Send every logger's records, and Python's warnings, to standard error as JSON."""
    logging.basicConfig(level=level.upper(), handlers=[JsonHandler()], force=True)
    logging.captureWarnings(True)
    # Below this level they log statements, with the values bound to them.
    for name in _CHATTY_LOGGERS:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))


def format_line(level: str, logger: str, message: str, fields: dict[str, Any]) -> bytes:
    line = {"time": datetime.now(UTC), "level": level, "logger": logger, "message": message}
    return orjson.dumps(line | fields, default=str, option=_LINE_OPTIONS)


def write_lines(lines: bytes) -> None:
    # A full disk or a closed pipe under the log must not fail a request.
    with suppress(OSError):
        sys.stderr.write(lines.decode())


class LineBuffer:
    """Gathers lines for a moment, since a write costs a tenth of what a prediction does.

    Use it from the event loop only.
    """

    def __init__(self) -> None:
        self._lines = bytearray()
        self._timer: asyncio.TimerHandle | None = None

    def add(self, line: bytes) -> None:
        # A pipe keeps a write whole, among the worker's, only up to this size.
        if len(self._lines) + len(line) > select.PIPE_BUF:
            self.flush()
        self._lines += line
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(BUFFER_SECONDS, self._on_time)

    def flush(self) -> None:
        if self._lines:
            write_lines(bytes(self._lines))
            self._lines.clear()

    def _on_time(self) -> None:
        self._timer = None
        self.flush()


class JsonHandler(logging.Handler):
    """Writes a record with its `extra` fields and the id of the request that caused it."""

    def emit(self, record: logging.LogRecord) -> None:
        fields = {
            name: value for name, value in vars(record).items() if name not in _RECORD_ATTRIBUTES
        }
        if (current := request_id.get()) is not None:
            fields["request_id"] = current
        if record.exc_info and record.exc_info[1] is not None:
            fields["exception"] = describe_exception(record.exc_info[1])
        try:
            message = record.getMessage().strip()
            write_lines(format_line(record.levelname.lower(), record.name, message, fields))
        except (TypeError, ValueError):
            self.handleError(record)


def describe_exception(error: BaseException) -> list[dict[str, Any]]:
    """The type and stack of an error and its causes, but not their messages, which quote data."""
    chain: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in chain:
        chain.append(link)
        link = link.__cause__ or link.__context__
    return [_describe_link(link) for link in chain]


def _describe_link(error: BaseException) -> dict[str, Any]:
    frames = traceback.extract_tb(error.__traceback__)
    described: dict[str, Any] = {
        "type": f"{type(error).__module__}.{type(error).__qualname__}",
        "stack": [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames],
    }
    if isinstance(error, OSError) and error.strerror:
        described["reason"] = error.strerror
    return described
