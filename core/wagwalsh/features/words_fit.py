"""Learning a text column's score: TF-IDF of words, pairs and pieces, in a logistic regression."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from wagwalsh.common.arrays import Doubles, Indices, Mask
from wagwalsh.features.linear_score import fit_linear_score
from wagwalsh.features.words import WordScores, pieces, tokens

# A rarer term teaches little, and might be someone's name. It is not stored.
MIN_ROWS = 5
# The commonest terms are kept, up to this many weights over all classes.
MAX_WEIGHTS = 400_000
# A word has a dozen pieces, which would outweigh it.
PIECE_SCALE = 0.3
# Each text starts with this share of the median size, so that one word alone is not loud.
SIZE_FLOOR = 0.3
# Most pairs occur once. In a larger corpus they are taken from this many texts, to bound memory.
PAIR_TEXTS = 50_000


class FittedWords(NamedTuple):
    words: WordScores
    by_text: Doubles
    """(texts, outputs) What `words` gives each text of the corpus."""
    out_of_fold: Doubles
    """(rows, outputs) The scores of the training rows, by fits that left them out."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """A column's distinct texts, taken apart once for all the fits to its rows."""

    terms: NDArray[np.object_]
    """Tokens, then pieces."""
    tokens_of: Any
    """(texts, tokens) Sparse ones."""
    terms_of: Any
    """(tokens, terms) Sparse ones: a token is made of itself and of its pieces."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        known, tokens_of = _incidence(texts, _with_common_pairs(texts))
        found, pieces_of = _incidence(known, lambda t: () if " " in t else sorted(pieces(t)))
        terms_of = sparse.hstack([sparse.eye_array(len(known)), pieces_of], format="csr")
        return cls(np.array([*known, *found], object), tokens_of, terms_of)

    def fit(
        self,
        texts: Indices,
        labels: Indices,
        folds: Indices,
        weights: Doubles | None = None,
        owners: Indices | None = None,
        n_jobs: int | None = None,
    ) -> FittedWords | None:
        """Learn from the rows that hold these texts. None if no term is common enough.

        The rows of one of `owners` count as one toward making a term common.
        """
        n_classes, n_tokens = int(labels.max()) + 1, self.tokens_of.shape[1]
        rows = self.tokens_of[texts]
        counts = self.terms_of.T @ rows.sum(axis=0)
        kept = _commonest(counts * self._are_common(rows, owners), MAX_WEIGHTS // n_classes)
        if not kept.any():
            return None
        scales = 1 + np.log((len(texts) + 1) / (np.minimum(counts, len(texts)) + 1))
        scales[n_tokens:] *= PIECE_SCALE
        presence, scales = self.terms_of[:, kept], scales[kept]
        token_sizes = presence @ scales**2
        sizes = self.tokens_of @ token_sizes
        floor = SIZE_FLOOR * np.median(sizes[texts][sizes[texts] > 0])
        lengths = np.sqrt(sizes + floor)

        # Left as a product, since every piece of every row would take ten times the memory.
        occurrences = aslinearoperator(rows) @ aslinearoperator(presence)
        matrix = _diagonal(1 / lengths[texts]) @ occurrences @ _diagonal(scales)
        score = fit_linear_score(matrix, labels, n_classes, folds, weights, n_jobs, occurrences)

        by_term = score.weights * scales[:, None]
        by_token, n_kept = presence @ by_term, np.count_nonzero(kept[:n_tokens])
        table = np.vstack(
            [
                np.append(np.zeros(by_term.shape[1]), floor),
                np.column_stack([by_token, token_sizes])[kept[:n_tokens]],
                np.column_stack([by_term, scales**2])[n_kept:],
            ]
        )
        words = WordScores(["", *self.terms[kept]], table.astype(np.float32))
        by_text = self.tokens_of @ by_token / lengths[:, None]
        return FittedWords(words, by_text, score.out_of_fold - score.bias)

    def _are_common(self, rows: Any, owners: Indices | None) -> Mask:
        if owners is not None:
            places = owners, np.arange(len(owners))
            rows = sparse.csr_array((np.ones(len(owners)), places)) @ rows
        is_common = (rows > 0).sum(axis=0) >= MIN_ROWS
        # The pieces of a common word are common, so only those of the rest need counting.
        of_rare_words = rows[:, ~is_common] @ self.terms_of[~is_common]
        found: Mask = (self.terms_of.T @ is_common > 0) | (
            (of_rare_words > 0).sum(axis=0) >= MIN_ROWS
        )
        return found


def _with_common_pairs(texts: Sequence[str]) -> Callable[[str], Iterable[str]]:
    if len(texts) <= PAIR_TEXTS:
        return tokens
    sample = texts[:: -(-len(texts) // PAIR_TEXTS)]
    counts = Counter(token for text in sample for token in tokens(text))
    common = {token for token, count in counts.items() if count > 1}
    return lambda text: [token for token in tokens(text) if token in common or " " not in token]


def _incidence(
    wholes: Sequence[str], split: Callable[[str], Iterable[str]]
) -> tuple[list[str], Any]:
    """The parts in order of first appearance, and sparse ones of shape (wholes, parts)."""
    codes: dict[str, int] = {}
    rows = [
        np.array([codes.setdefault(part, len(codes)) for part in split(whole)], np.int32)
        for whole in wholes
    ]
    columns, ends = np.concatenate([np.empty(0, np.int32), *rows]), np.cumsum([0, *map(len, rows)])
    ones = sparse.csr_array((np.ones(len(columns)), columns, ends), (len(wholes), len(codes)))
    return list(codes), ones


def _commonest(counts: Doubles, most: int) -> Mask:
    too_many = np.sort(counts)[-most - 1] if len(counts) > most else 0
    kept: Mask = counts > too_many
    return kept


def _diagonal(factors: Doubles) -> Any:
    return aslinearoperator(sparse.diags_array(factors))
