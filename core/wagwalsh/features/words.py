"""A text's score from its words, pairs of words and pieces of words. Needs NumPy alone."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, filterfalse, pairwise
from operator import itemgetter
from sys import intern
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.arrays import Arrays, Doubles, Singles, checked
from wagwalsh.errors import ModelFileError
from wagwalsh.schema.cells import fold

# Punctuation, symbols, emoji, kana and Han characters, each of which stands alone. Everything
# else joins into words: `\w` would cut Indic and Thai words at each vowel sign.
_ALONE = (
    r"!-&(-/:-@\[-`{-\xbf\u060c\u061f\u0964\u2000-\u2bff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
    r"\ud800-\udfff\U0001f000-\U0003ffff"
)
_WORD = re.compile(rf"[^\s{_ALONE}]+|\S")
_DIGIT = re.compile(r"\d")
PIECE_SIZES = (2, 3, 4)
# Longer runs, such as encoded data, are cut, so that one cell cannot make millions of pieces.
MAX_WORD = 200


def tokens(text: str) -> dict[str, None]:
    """The distinct words, then the distinct pairs of neighbours, which hold a space."""
    words = _WORD.findall(fold(text))
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))])


def pieces(word: str) -> set[str]:
    """A word's runs of letters, and the shape of a number. Each starts with a space."""
    return {" " + piece for piece in _bare_pieces(word)}


def _bare_pieces(word: str) -> tuple[str, ...]:
    marked = f"<{word[:MAX_WORD]}>"
    found = _cutter(len(marked))(marked)
    if word.isalpha() or (shape := _DIGIT.sub("#", marked)) == marked:
        return found
    return (*found, shape)


@cache
def _cutter(length: int) -> Callable[[str], tuple[str, ...]]:
    """Cuts all the pieces in one call, which is several times as fast as a loop."""
    sizes = [size for size in PIECE_SIZES if size < length]
    return itemgetter(*(slice(at, at + size) for size in sizes for at in range(length - size + 1)))


@dataclass(frozen=True, eq=False)
class WordScores:
    """A score is the sum of a text's weights, over the root of the sum of their sizes.

    A known word's row includes its pieces. Only an unknown word is taken apart.
    """

    terms: list[str]
    """Words, pairs and pieces. The first is empty, and counts in every text."""
    table: Singles
    """(terms, outputs + 1) Each term's weights, then its size."""

    @property
    def n_outputs(self) -> int:
        return len(self.table.T) - 1

    @cached_property
    def _rows(self) -> dict[str | tuple[str, ...], int]:
        """Of words, and of pairs as tuples, which a text then need not join."""
        # With one copy of each word, more of this stays in the processor's cache.
        return {
            tuple(map(intern, term.split(" "))) if " " in term else intern(term): row
            for row, term in enumerate(self.terms)
            if term[:1] != " "
        }

    @cached_property
    def _piece_rows(self) -> dict[str, int]:
        return {term[1:]: row for row, term in enumerate(self.terms) if term[:1] == " "}

    def scores(self, texts: Sequence[str]) -> Doubles:
        """Shape (texts, outputs)."""
        return np.array([*map(self._score, texts)]).reshape(-1, self.n_outputs)

    def _score(self, text: str) -> list[float]:
        found = self._found(text)
        rows = np.fromiter(found, np.intp, len(found))
        if len(rows) <= len(self.terms):
            totals = np.add.reduce(self.table.take(rows, axis=0).astype(np.float64))
        else:  # Pieces repeat, so the rows of a long text could fill the memory.
            totals = np.bincount(rows, minlength=len(self.terms)) @ self.table
        *sums, size = totals.tolist()
        return [total / math.sqrt(size) for total in sums]

    def _found(self, text: str) -> list[int]:
        """The rows of a text's `tokens`, with its `pieces` in place of each unknown word."""
        words, rows, find_piece = _WORD.findall(fold(text)), self._rows, self._piece_rows.get
        found = [0, *set(filter(None, map(rows.get, chain(words, pairwise(words)))))]
        for word in dict.fromkeys(filterfalse(rows.__contains__, words)):
            found += set(filter(None, map(find_piece, _bare_pieces(word))))
        return found

    def arrays(self) -> dict[str, NDArray[Any]]:
        terms = "\n".join(self.terms).encode(errors="surrogatepass")
        return {"terms": np.frombuffer(terms, np.uint8), "table": self.table}

    @classmethod
    def from_arrays(cls, arrays: Arrays, n_outputs: int) -> Self:
        try:
            stored = checked(arrays, "terms", np.uint8, (None,)).tobytes()
            terms = stored.decode(errors="surrogatepass").split("\n")
        except UnicodeDecodeError:
            raise ModelFileError("The model file's words are not UTF-8 text.") from None
        table = checked(arrays, "table", np.float32, (len(terms), n_outputs + 1))
        if (table[:, -1] <= 0).any():
            raise ModelFileError("The model file gives a word a size that is not positive.")
        return cls(terms, table)
