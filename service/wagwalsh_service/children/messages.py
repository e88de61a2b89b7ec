"""What a parent and its child send each other: pickles, each after its length.

The socket is a private pair between two processes of one user, as in `multiprocessing`.
"""

import pickle
import struct
from typing import Any, NamedTuple

LENGTH = struct.Struct("<Q")


class ProgressUpdate(NamedTuple):
    stage: str
    done: int
    total: int


class Crash(NamedTuple):
    """An unexpected error. Its text stays in the child, as it may quote a cell."""

    kind: str
    trace: str


class Outcome(NamedTuple):
    """The last message of a call."""

    result: Any
    error: Exception | Crash | None
    peak_memory_bytes: int


def encode(message: object) -> bytes:
    payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(payload)) + payload
