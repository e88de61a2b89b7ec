"""The algorithms, by the names that jobs and model files use. Needs no training library."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from pydantic import BaseModel

from wagwalsh.common.arrays import Arrays
from wagwalsh.ensembles.scoring import Scorer
from wagwalsh.wagging.params import WaggedParams
from wagwalsh.wagging.scorer import LinearScorer
from wagwalsh.walsh.mixture.scorer import MixtureScorer
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.voting.scorer import VotingScorer

Algorithm = Literal["wagged_slp", "walsh_mlp"]
Preset = Literal["default", "paper"]


class AlgorithmParts(NamedTuple):
    params: type[BaseModel]
    load_scorer: Callable[[Arrays, int, int], Scorer]
    """From a file's arrays and the numbers of features and classes. Raises ModelFileError."""


def _load_walsh_scorer(arrays: Arrays, n_features: int, n_classes: int) -> Scorer:
    kind = VotingScorer if "questions" in arrays else MixtureScorer
    return kind.from_arrays(arrays, n_features, n_classes)


ALGORITHMS: dict[Algorithm, AlgorithmParts] = {
    "wagged_slp": AlgorithmParts(WaggedParams, LinearScorer.from_arrays),
    "walsh_mlp": AlgorithmParts(WalshParams, _load_walsh_scorer),
}
