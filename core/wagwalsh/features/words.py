"""A text's score from its words, pairs of words and pieces of words. Needs NumPy alone."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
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
    marked = f"<{word[:MAX_WORD]}>"
    found = {
        " " + marked[start : start + size]
        for size in PIECE_SIZES
        if size < len(marked)
        for start in range(len(marked) - size + 1)
    }
    shape, n_digits = _DIGIT.subn("#", marked)
    return found | {" " + shape} if n_digits else found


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
    def _rows(self) -> dict[str, int]:
        return {term: row for row, term in enumerate(self.terms)}

    def scores(self, texts: Sequence[str]) -> Doubles:
        """Shape (texts, outputs)."""
        sums = np.empty((len(texts), self.table.shape[1]))
        for text, total in zip(texts, sums, strict=True):
            self.table.take([*self._found(text)], axis=0).sum(axis=0, dtype=np.float64, out=total)
        return sums[:, :-1] / np.sqrt(sums[:, -1:])

    def _found(self, text: str) -> Iterator[int]:
        find = self._rows.get
        yield 0
        for token in tokens(text):
            if row := find(token):
                yield row
            elif " " not in token:
                yield from sorted(filter(None, map(find, pieces(token))))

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
