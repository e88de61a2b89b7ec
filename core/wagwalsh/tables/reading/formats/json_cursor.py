"""A streaming JSON parser. Parsed whole, a file would take 15 times its size in memory."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TableError
from wagwalsh.tables.reading.typed_numbers import NumberText

_SPACE = re.compile(r"\s*")
_PLAIN_LIST = re.compile(r"\[\s*[^\s\[\]{]")
_BLOCK_MARGIN = 20
"""A value that ends this close to a block's end may continue in the next block."""


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise TableError(f"A JSON object has the key {quoted(key)} twice. Rename or remove one.")
    return record


# Numbers stay as they were written, like those of a CSV file.
_DECODER = json.JSONDecoder(
    object_pairs_hook=unique_keys,
    parse_float=NumberText,
    parse_int=str,
    parse_constant=NumberText,
)
_SHAPE_DECODER = json.JSONDecoder(parse_float=bool, parse_int=bool, parse_constant=bool)


class JsonCursor:
    """Steps through brackets and commas itself, and has `json` parse the values between them."""

    def __init__(self, blocks: Iterator[str], start: int) -> None:
        self._blocks, self._text, self._at = blocks, next(blocks, ""), start
        self._line, self._counted_to, self._line_start = 1, 0, 0

    def peek(self) -> str:
        """Step over spaces, and give the character that follows, or nothing at the end."""
        while True:
            self._at = found.end() if (found := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, mark: str) -> bool:
        """Step over this mark, if it comes next."""
        is_next = self.peek() == mark
        self._at += is_next
        return is_next

    def at_end(self) -> bool:
        while self.take("`"):  # A Markdown code fence.
            pass
        return not self.peek()

    def is_at_plain_list(self) -> bool:
        """Whether a list comes next whose first item is a scalar."""
        return self.peek() == "[" and _PLAIN_LIST.match(self._text, self._at) is not None

    def value(self, shape_only: bool = False) -> Any:
        """The value that comes next. `shape_only` is faster, and leaves numbers meaningless."""
        decoder = _SHAPE_DECODER if shape_only else _DECODER
        self.peek()
        while True:
            fault = None
            try:
                value, end = decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                fault = error.msg, error.pos - self._at
                end = len(self._text) if error.msg.startswith("Unterminated") else error.pos
            length = end - self._at
            if len(self._text) - end < _BLOCK_MARGIN and self._read_more(4 * length):
                continue
            if fault:
                raise self.error(*fault)
            self._at += length
            return value

    def each_item(self, shape_only: bool = False) -> Iterator[Any]:
        """Each item of the list that comes next."""
        return (self.value(shape_only) for _ in self._entries("[", "]"))

    def each_key(self) -> Iterator[str]:
        """Each key of the object that comes next. The caller must read the key's value."""
        for _ in self._entries("{", "}"):
            if self.peek() != '"':
                raise self.error("Expecting property name enclosed in double quotes")
            key = self.value()
            if not self.take(":"):
                raise self.error("Expecting ':' delimiter")
            yield key

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        """Stop before each entry between these brackets. The caller must read it."""
        if not self.take(opening):
            raise self.error(f"Expecting '{opening}'")
        while not self.take(closing):
            yield
            if not self.take(",") and self.peek() != closing:
                raise self.error(f"Expecting ',' or '{closing}'")

    def line(self) -> int:
        """The line of this place, from 1."""
        if (last := self._text.rfind("\n", self._counted_to, self._at)) >= 0:
            self._line += self._text.count("\n", self._counted_to, self._at)
            self._line_start = last + 1
        self._counted_to = self._at
        return self._line

    def error(self, fault: str, ahead: int = 0) -> TableError:
        self._at += ahead
        place = f"line {self.line()}, column {self._at - self._line_start + 1}"
        return TableError(f"The JSON is not valid at {place}: {fault}.")

    def _read_more(self, wanted: int = 0) -> bool:
        blocks, size = [], 0
        while size <= max(wanted, _BLOCK_MARGIN) and (block := next(self._blocks, "")):
            blocks.append(block)
            size += len(block)
        if blocks:
            self.line()
            self._text = "".join([self._text[self._at :], *blocks])
            self._line_start -= self._at
            self._at = self._counted_to = 0
        return bool(blocks)
