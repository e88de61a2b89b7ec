"""How a command ends when it cannot do what was asked."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum


class Exit(IntEnum):
    JOB_FAILED = 1
    USAGE = 2
    REFUSED = 3
    NOT_FOUND = 4
    CONFLICT = 5
    NO_ACCESS = 6
    UNAVAILABLE = 7
    DRIFTED = 8
    UNCHECKED = 9
    INTERRUPTED = 130
    PIPE_CLOSED = 141


class Failure(Exception):
    """Shown as one message on standard error, with no traceback."""

    def __init__(self, message: str, code: Exit = Exit.USAGE) -> None:
        super().__init__(message)
        self.code = code


@contextmanager
def os_errors_as_failure(action: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has seen enough, as `head` does, and the command ends quietly.
    except OSError as error:
        raise Failure(f"Cannot {action}: {error.strerror or error}.") from error
