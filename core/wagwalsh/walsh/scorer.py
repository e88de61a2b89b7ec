"""Which of the two ensembles a model file holds."""

from wagwalsh.common.arrays import Arrays
from wagwalsh.ensembles.scoring import Scorer
from wagwalsh.walsh.mixture.scorer import MixtureScorer
from wagwalsh.walsh.voting.scorer import VotingScorer


def load_scorer(arrays: Arrays, n_features: int, n_classes: int) -> Scorer:
    kind = VotingScorer if "questions" in arrays else MixtureScorer
    return kind.from_arrays(arrays, n_features, n_classes)
