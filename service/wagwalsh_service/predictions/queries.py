"""What both prediction protocols share: parsing, limits and the form of a reply.

Nothing here knows of HTTP, since large requests are answered in a child process.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import orjson
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from wagwalsh.errors import LimitError
from wagwalsh.model.model import Model, Scored
from wagwalsh.schema.decoder import Decoded, TooManyWarningsError
from wagwalsh_service.errors import InvalidRequestError
from wagwalsh_service.recording.batches import Batch, write_batch
from wagwalsh_service.settings import MEGABYTE

Message = TypeVar("Message", bound=BaseModel)
Limit = Literal[
    "max_reply_members", "max_reply_values", "max_reply_warnings", "max_contribution_evaluations"
]
"""The settings that bound a reply."""
MAX_LISTED_FIELDS = 5
# Up to this many warnings are built as soon as the rows are decoded. More are only counted.
FEW_WARNINGS = 4000
# The bodies that orjson is tried on. In a shorter one, looking for long integers would cost more
# than it saves, and for a longer one it takes too much memory.
ORJSON_BYTES = range(4096, 2 * MEGABYTE)


class Context(NamedTuple):
    """All that a query needs beside the model and the body."""

    ref: str
    model_id: str
    header_length: str | None
    limits: dict[Limit, int]
    id_column: str | None
    """Set if the request is to be recorded."""


@dataclass(slots=True)
class Reply:
    chunks: Iterable[bytes]
    n_rows: int
    warnings: dict[str, int]
    headers: dict[str, str]
    tracks_drift: bool
    tally: Sequence[float] = ()
    """The drift counts of its rows, from a child, whose arrays the API never sees."""
    n_without_id: int = 0
    """Likewise from a child, if the request is recorded."""


class Query(ABC):
    """A request that is parsed and within the limits, and so knows its cost, but is not scored."""

    n_rows: int
    evaluations: int
    """How many rows the model must score, which is more than `n_rows` for contributions."""
    reply_size: int
    """Roughly how many numbers the reply will hold."""
    tracks_drift = True

    def __init__(self, model: Model, body: bytes, context: Context) -> None:
        self._model, self._context = model, context
        self._decoded: Decoded | None = None
        self._warned: dict[str, int] = {}
        self.scored: list[Scored] = []
        """The rows and their answers, in order, once the reply's chunks have all been made."""
        self._max_warnings = context.limits["max_reply_warnings"]
        self._sent, self._n_without_id = body, 0
        self._parse(body)

    def count_warnings(self) -> int:
        """Decodes the rows, which `answer` then has to repeat only if the warnings are many."""
        try:
            self._decoded = self._decode_and_count(min(FEW_WARNINGS, self._max_warnings))
        except TooManyWarningsError as error:
            return error.count
        return sum(self._warned.values())

    def answer(self) -> Reply:
        decoded = self._decoded or self._decode_and_count(self._max_warnings)
        chunks, headers = self._score(decoded)
        return Reply(chunks, len(decoded.values), self._warned, headers, self.tracks_drift)

    def batch(self) -> Batch | None:
        """What to record, if anything, once the reply's chunks have all been made."""
        if self._context.id_column is None or not self.n_rows:
            return None
        if not self._sent:
            return Batch(b"", 0)
        _, probabilities, labels = self.scored[0]
        if len(self.scored) > 1:
            probabilities = np.concatenate([block.probabilities for block in self.scored])
            labels = np.concatenate([block.labels for block in self.scored])
        model_id, classes = self._context.model_id, self._model.info.classes
        data = write_batch(self._sent, model_id, classes, labels, probabilities)
        return Batch(data, self._n_without_id)

    def _decode_and_count(self, max_warnings: int) -> Decoded:
        decoded = self._decode(max_warnings)
        for (code, _), n_rows in decoded.warnings.counts().items():
            self._warned[code] = self._warned.get(code, 0) + n_rows
        return decoded

    def _within(self, setting: Limit, n_rows: int, per_row: int, noun: str) -> int:
        """Return `n_rows * per_row`, or refuse the request if that is past the setting."""
        if n_rows * per_row > (limit := self._context.limits[setting]):
            raise LimitError(
                f"{n_rows:,} rows times {per_row:,} {noun} is past the limit of {limit:,} for one "
                f"request (WAGWALSH_{setting.upper()}). Send at most {limit // per_row:,} rows at "
                "a time, or score a dataset with POST /v1/models/{ref}/score."
            )
        return n_rows * per_row

    def _check_parsable(self, text: bytes) -> None:
        """Refuse JSON that holds far too many rows, before parsing it takes gigabytes."""
        limit = self._context.limits["max_reply_values"]
        if len(text) < MEGABYTE or count_brackets(text) <= limit:
            return
        if (count := _count_containers(text)) > limit:
            raise LimitError(
                f"The body holds {count:,} objects and lists, which is past the limit of {limit:,} "
                "for one request (WAGWALSH_MAX_REPLY_VALUES). Send fewer rows at a time, or score "
                "a dataset with POST /v1/models/{ref}/score."
            )

    @abstractmethod
    def _parse(self, body: bytes) -> None:
        """Set `n_rows`, `evaluations` and `reply_size`."""

    @abstractmethod
    def _decode(self, max_warnings: int) -> Decoded:
        """On success, drop the parsed cells: the query may yet wait for a thread.

        To be recorded, first set `_n_without_id`, and `_sent` if the body is not one of `/predict`.
        """

    @abstractmethod
    def _score(self, decoded: Decoded) -> tuple[Iterable[bytes], dict[str, str]]:
        """The reply's body and headers."""


def parse(body: bytes, shape: type[Message], *, plain_numbers: bool = False) -> Message:
    """`plain_numbers` says that no cell can be a code too long for 64 bits."""
    document = _document(body.removeprefix(b"\xef\xbb\xbf"), plain_numbers)
    if not isinstance(document, dict):
        raise InvalidRequestError("The body must be a JSON object. /docs shows examples.")
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)[:MAX_LISTED_FIELDS]
        named = [(".".join(map(str, fault["loc"]))[:80], fault["msg"]) for fault in faults]
        raise InvalidRequestError(" ".join(f"{field}: {why}." for field, why in named)) from None


def count_brackets(text: bytes) -> int:
    """At least as many as the objects and lists in the JSON."""
    return text.count(b"{") + text.count(b"[")


def _count_containers(text: bytes) -> int:
    """The opening brackets that are outside strings."""
    unescaped = text.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = unescaped.translate(None, bytes(set(range(256)) - set(b'"{[')))
    is_quote = np.frombuffer(marks, np.uint8) == ord('"')
    is_text = np.logical_xor.accumulate(is_quote)
    is_text |= is_quote
    return len(marks) - int(np.count_nonzero(is_text))


def _document(body: bytes, plain_numbers: bool) -> object:
    if plain_numbers or (len(body) in ORJSON_BYTES and not _may_hold_long_integer(body)):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(body)
    try:
        # Half as fast as orjson, but it keeps long integers exact, and reads NaN.
        return from_json(body)
    except ValueError as error:
        raise InvalidRequestError(f"The body is not valid JSON: {error}.") from None


def _may_hold_long_integer(body: bytes) -> bool:
    """orjson would round one that is past 64 bits, and so has 19 digits or more."""
    is_digit = np.frombuffer(body, np.uint8) - ord("0") < 10
    # Such a run fills an aligned word, which is quick to rule out.
    words = is_digit[: len(body) // 8 * 8].view(np.uint64)
    return bool((words == 0x0101010101010101).any()) and bytes([True] * 19) in is_digit.tobytes()
