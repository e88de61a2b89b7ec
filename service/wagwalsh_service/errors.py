"""What the service raises. `http/problems.py` gives each its HTTP status."""

import errno
import re
import traceback

_SHORTAGES = {
    errno.ENOMEM: "It is out of memory. Give it more",
    errno.EAGAIN: "It is at its limit of processes. Raise that (ulimit -u, or the container's)",
    errno.EMFILE: "It is at its limit of open files. Raise that (ulimit -n)",
    errno.ENFILE: "Its machine is at its limit of open files. Raise that (fs.file-max)",
}


class ServiceError(Exception):
    """Its message is shown to the client: it names the cause and what to do."""


class InvalidRequestError(ServiceError):
    """The request is well formed, but cannot be carried out as it stands."""


class NotFoundError(ServiceError):
    """Nothing has that id or name."""


class ConflictError(ServiceError):
    """The present state of a dataset, job or model forbids the request."""


class BreakingMoveError(ConflictError):
    """An alias's move would break its callers, in each of these `differences`."""

    def __init__(self, message: str, differences: list[str]) -> None:
        super().__init__(message)
        self.differences = differences


class TooLargeError(ServiceError):
    """A request's body is past a limit."""


class BusyError(ServiceError):
    """Too much work is waiting."""


class UnavailableError(ServiceError):
    """The database, the store or a new process is temporarily unavailable."""


class StoreUnavailableError(UnavailableError):
    """The file store, in particular, is unavailable."""


class StoreRefusedError(ServiceError):
    """The file store answers, but says no. Unlike an outage, waiting will not end it."""


class ChildDiedError(ServiceError):
    """A child process was killed, crashed or ran out of memory. A new one may do the work."""


class ChildFailedError(ServiceError):
    """A child process raised an unexpected error, which the same work would raise again."""


class DamagedFileError(ServiceError):
    """A stored file is gone, or is not what was stored."""


class DiskFullError(ServiceError):
    def __init__(self, message: str | None = None) -> None:
        super().__init__(
            message
            or "The server's disk is full, so nothing was saved. Free some space, for example by "
            "deleting datasets or models, then try again."
        )


class StartupError(ServiceError):
    """The process cannot start as it is configured."""


def error_number(error: BaseException) -> int | None:
    if isinstance(error, OSError) and error.errno:
        return error.errno
    # Polars, safetensors and obstore are written in Rust, and give the code only in their text.
    found = re.search(r"(?:\(os error |Os \{\s+code: )(\d+)", str(error))
    return int(found[1]) if found else None


def is_disk_full(error: BaseException) -> bool:
    return error_number(error) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def shortage(error: BaseException) -> str | None:
    """What the system ran out of, and what to do, or None for any other error."""
    advice = _SHORTAGES.get(error.errno or 0) if isinstance(error, OSError) else None
    return advice and f"{advice}, or try again when it is less busy."


def trace_without_text(error: BaseException) -> str:
    """The error's type and stack, for logs. Its text is left out, as it may quote a cell."""
    return "".join([*traceback.format_tb(error.__traceback__), type(error).__name__])


def shown(text: str) -> str:
    """A client's text, quoted and cut short, for a message."""
    return repr(text if len(text) <= 80 else f"{text[:80]}...")
