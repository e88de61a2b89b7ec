"""What the estimator needs of trained members, whichever trainer made them."""

from typing import NamedTuple, Protocol

from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.ensembles.scoring import OutOfFold, Scorer
from wagwalsh.ensembles.spectrum import Spectrum
from wagwalsh.features.encoding import Encoding
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.results import KindWeight


class WalshScorer(Scorer, Protocol):
    def combine(self, logits: Doubles) -> Doubles:
        """Class probabilities from `member_logits`."""


class Weighing(NamedTuple):
    scorer: WalshScorer
    weights: Doubles
    """Of every trained member, on its formula's own scale."""
    fell_back: bool
    """Whether the formula gave no member any weight."""
    kinds: list[KindWeight]
    out_of_fold: OutOfFold | None = None


class TrainedMembers(Protocol):
    @property
    def encoding(self) -> Encoding: ...

    @property
    def n_unused_rows(self) -> int:
        """Training rows that no member learned from."""

    def weigh(self, params: WalshParams, seed: int) -> Weighing: ...

    def spectrum(self, weighing: Weighing) -> Spectrum: ...

    def margins(self, features: Singles) -> Singles:
        """(rows, the spectrum's entries) Above 0 is side 1."""
