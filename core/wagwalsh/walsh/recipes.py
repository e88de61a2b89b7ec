"""Trial networks choose how the members scale their inputs and how long they train.

Tables differ in what suits them: smooth or sharp boundaries, all columns or a few, one epoch or
many. A few styles are tried in every panel, and judged on the rows that the panel keeps back.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from wagwalsh.arrays import Doubles, Indices, Singles
from wagwalsh.calibration import fit_calibration
from wagwalsh.encoding import Encoding
from wagwalsh.encoding_fit import SCORE_CLIP
from wagwalsh.threads import spread
from wagwalsh.walsh.member import Member, Recipe, Workshop
from wagwalsh.walsh.scorer import cast_votes


class Style(NamedTuple):
    score_gain: float
    """How much a column's plain score counts beside its ramps. More is smoother."""
    start_size: float
    """A large start keeps many kinks, for boundaries that wind."""
    relevance: float
    """How far inputs are scaled by their use in the first style's networks, from 0 to 1."""


STYLES = (Style(1.5, 0.2, 0.0), Style(1.5, 0.2, 1.0), Style(5.0, 0.3, 0.0), Style(3.0, 0.9, 0.0))
EPOCH_LADDER = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100, 200, 500)
MIX_SIZE = 4
TRIAL_NETWORKS = 24


@dataclass(frozen=True)
class _Trial:
    recipe: Recipe
    votes: Doubles
    loss: float


def plain_recipe(shop: Workshop, encoding: Encoding, n_panels: int) -> Recipe:
    """What every member follows when nothing is adapted."""
    style = STYLES[0]
    scales = np.ones((n_panels, encoding.n_features + 1), np.float32)
    if not shop.logistic:
        scales = _normalised(shop, np.tile(_gains(encoding, style), (n_panels, 1)))
    return Recipe(scales, style.start_size, shop.params.max_epochs)


def choose_recipes(
    shop: Workshop, encoding: Encoding, n_panels: int, seed: int, n_jobs: int | None
) -> list[Recipe]:
    """The recipes that members take in turn, best first. A good one may appear more than once."""
    bench = _Bench(shop, n_panels, seed, n_jobs)
    if len(np.unique(bench.truth)) < 2:
        return [plain_recipe(shop, encoding, n_panels)]
    trials, first_members = bench.climb(plain_recipe(shop, encoding, n_panels))
    if not shop.logistic:
        use = _input_use(shop, encoding, first_members, n_panels)
        for style in STYLES[1:]:
            scales = _normalised(shop, _gains(encoding, style) * use ** (style.relevance / 2))
            trials += bench.climb(Recipe(scales, style.start_size, 0))[0]
    shortlist = sorted(trials, key=lambda trial: trial.loss)[:6]
    mix = [shortlist[0]]
    while len(mix) < MIX_SIZE:
        total = sum(trial.votes for trial in mix)
        mix.append(min(shortlist, key=lambda trial: bench.loss(total + trial.votes)))
    return [trial.recipe for trial in mix]


class _Bench:
    """One trial network for each panel and question, or for a sample of the questions."""

    def __init__(self, shop: Workshop, n_panels: int, seed: int, n_jobs: int | None) -> None:
        self.shop, self.seed, self.n_jobs = shop, seed, n_jobs
        pool = shop.pool
        order = np.random.default_rng(seed).permutation(len(shop.questions))
        asked = order[: max(3, TRIAL_NETWORKS * 2 // n_panels)].tolist()
        self.seats = [(panel, question) for panel in range(n_panels) for question in asked]
        self.rows: list[Indices] = []
        truth = []
        for panel, question in self.seats:
            rows = shop.question_rows[question]
            self.rows.append(rows[pool.folds[rows] == panel])
            truth.append(shop.questions[question][pool.labels[self.rows[-1]]] > 0)
        self.truth = np.concatenate(truth).astype(np.int64)

    def loss(self, votes: Doubles) -> float:
        return fit_calibration(votes[:, None], self.truth).log_loss

    def climb(self, recipe: Recipe) -> tuple[list[_Trial], list[Member]]:
        """Train on up the ladder of epochs until the held-out loss stops falling."""
        most = self.shop.params.max_epochs
        members = [
            Member(self.shop, recipe, *seat, np.random.default_rng([self.seed, *seat]))
            for seat in self.seats
        ]
        trials: list[_Trial] = []
        for epochs in [*(step for step in EPOCH_LADDER if step < most), most]:

            def advance(seat: int, epochs: int = epochs) -> Singles:
                members[seat].train_to(epochs)
                return members[seat].margins(self.rows[seat])

            margins = np.concatenate(list(spread(advance, range(len(members)), self.n_jobs)))
            votes = cast_votes(margins, hard=False)
            trials.append(_Trial(replace(recipe, epochs=epochs), votes, self.loss(votes)))
            if len(trials) > 2 and trials[-1].loss > trials[-2].loss:
                break
        return trials, members


def _gains(encoding: Encoding, style: Style) -> Doubles:
    gains = np.ones(encoding.n_features)
    is_score = np.isclose(encoding.ramp_high - encoding.ramp_low, 2 * SCORE_CLIP)
    gains[np.flatnonzero(is_score)] = style.score_gain
    return gains


def _normalised(shop: Workshop, gains: Doubles) -> Singles:
    """Scales under which a row's features have a mean squared length of 1, as its bias does."""
    lengths = np.sqrt(gains**2 @ shop.pool.variances)
    scales = np.ones((len(gains), gains.shape[1] + 1), np.float32)
    scales[:, :-1] = gains / np.where(lengths > 0, lengths, 1)[:, None]
    return scales


def _input_use(shop: Workshop, encoding: Encoding, members: list[Member], n_panels: int) -> Doubles:
    """(panels, features) Mean squared gradients, averaged with their column's, with mean near 1."""
    use = np.full((n_panels, encoding.n_features), 1e-20)
    for member in members:
        use[member.panel] += np.square(member.input_gradients()).sum(axis=0)
    columns, variances = encoding.feature_columns, shop.pool.variances + 1e-9
    for panel in use:
        panel += (
            np.bincount(columns, panel * variances)[columns]
            / (np.bincount(columns, variances)[columns])
        )
        panel /= panel.sum() / max(1, len(panel))
    return use + 0.02
