"""One JSON object per line on standard error. Keys and cell values never appear in it."""

import io
import logging
import select
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_VERBOSE_LOGGERS = ("alembic", "dbos", "httpx", "sqlalchemy")
# "color_message" is uvicorn's copy of the message, with terminal escapes.
_RECORD_ATTRIBUTES = frozenset([*vars(logging.makeLogRecord({})), "message", "color_message"])
_LINE_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
# A pipe keeps a write whole, among the worker's, only up to this size.
_stderr = io.BufferedWriter(io.FileIO(2, "w", closefd=False), select.PIPE_BUF)


def configure_logging(level: str = "info") -> None:
    """Send every logger's records, and Python's warnings, to standard error as JSON."""
    logging.basicConfig(level=level.upper(), handlers=[JsonHandler()], force=True)
    logging.captureWarnings(True)
    # Below this level they log statements, with the values bound to them.
    for name in _VERBOSE_LOGGERS:
        logging.getLogger(name).setLevel(max(logging.WARNING, logging.root.level))
    # That is how a client that has stopped reading is cut off, which is no fault of the server's.
    logging.getLogger("uvicorn.error").addFilter(
        lambda record: "without completing response" not in str(record.msg)
    )


def write_line(level: str, logger: str, message: str, fields: dict[str, Any]) -> None:
    """The line waits in a buffer until that is full, or until `flush_lines`."""
    line = {"time": datetime.now(UTC), "level": level, "logger": logger, "message": message}
    try:
        _stderr.write(orjson.dumps(line | fields, default=str, option=_LINE_OPTIONS))
    except OSError:  # A full disk or a closed pipe under the log must not fail a request.
        return


def flush_lines() -> None:
    with suppress(OSError):
        _stderr.flush()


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
            write_line(record.levelname.lower(), record.name, message, fields)
            flush_lines()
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
