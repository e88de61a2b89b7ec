"""Trial networks choose how the members scale their inputs and how long they train.

Tables differ in what suits them: smooth or sharp boundaries, all columns or a few, one epoch or
many. A few styles are tried in every panel, and judged on the rows that the panel keeps back.
"""

from dataclasses import dataclass, replace

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.calibration import fit_calibration
from wagwalsh.features.encoding import Encoding
from wagwalsh.walsh.member import Member, Recipe, Workshop
from wagwalsh.walsh.scorer import cast_votes
from wagwalsh.walsh.styles import FIRST_STYLE, STREAMING_STYLES, STYLES, input_scales, input_use

# The numbers of epochs that trials compare: on one draw of rows, and on a new draw for each step.
EPOCH_LADDER = (1, 2, 3, 5, 8, 12)
STREAM_LADDER = (8, 20, 50, 100, 200, 400, 1000)
# With many classes, trials ask only enough of the questions to fill this many networks.
TRIAL_NETWORKS = 40


@dataclass(frozen=True)
class Plan:
    """Recipes, best first, and the share of the members that follows each."""

    recipes: list[Recipe]
    shares: Doubles

    def recipe_at(self, position: float) -> Recipe:
        """The recipe that covers this position from 0 to 1."""
        return self.recipes[int(np.searchsorted(np.cumsum(self.shares)[:-1], position))]


def plain_plan(shop: Workshop, encoding: Encoding, n_panels: int) -> Plan:
    """One recipe for every member, with nothing adapted."""
    scales = np.ones((n_panels, encoding.n_features + 1), np.float32)
    if not shop.logistic:
        scales = input_scales(FIRST_STYLE, encoding, shop.pool.variances, scales[:, :-1])
    return Plan([Recipe(scales, FIRST_STYLE, shop.params.epoch_limit)], np.ones(1))


def adapted_plan(
    shop: Workshop, encoding: Encoding, n_panels: int, seed: int, n_jobs: int | None
) -> Plan:
    """Each style at its best number of epochs, with a share that follows its held-out loss."""
    first = plain_plan(shop, encoding, n_panels).recipes[0]
    bench = _Bench(shop, n_panels, seed, n_jobs)
    if len(np.unique(bench.truth)) < 2:
        return Plan([replace(first, epochs=min(first.epochs, EPOCH_LADDER[2]))], np.ones(1))
    trials = bench.climb([first])
    if not shop.logistic:
        variances = shop.pool.variances
        energy = np.zeros((n_panels, encoding.n_features))
        for member in trials[0].members:
            energy[member.panel] += np.square(member.input_gradients()).sum(axis=0)
        use = input_use(energy, encoding, variances)
        styles = STREAMING_STYLES if shop.most_rows > 2 * shop.row_limit else STYLES
        trials += bench.climb(
            [Recipe(input_scales(style, encoding, variances, use), style, 0) for style in styles]
        )
    trials.sort(key=lambda trial: min(trial.losses))
    losses = np.array([min(trial.losses) for trial in trials])
    # A gap in loss counts against its noise, about sqrt(loss / rows), so small tables keep all.
    shares = np.exp(-(losses - losses[0]) * np.sqrt(bench.n_held_rows / losses[0]))
    shares /= shares.sum()

    def mixed_loss(later: int) -> float:
        return bench.loss(shares @ [trial.votes[trial.best_rung(later)] for trial in trials])

    # A vote averages out some of the overfitting that one network shows, so it may go a rung on.
    later = min((0, 1), key=mixed_loss)
    recipes = [replace(each.recipe, epochs=each.ladder[each.best_rung(later)]) for each in trials]
    return Plan(recipes, shares)


@dataclass(frozen=True)
class _Trial:
    recipe: Recipe
    members: list[Member]
    ladder: list[int]
    votes: list[Doubles]
    losses: list[float]
    """Held-out votes and their loss, at each rung of the ladder so far."""

    def is_running(self) -> bool:
        losses = self.losses
        return len(losses) < len(self.ladder) and (len(losses) < 2 or losses[-1] < losses[-2])

    def best_rung(self, later: int) -> int:
        return min(int(np.argmin(self.losses)) + later, len(self.losses) - 1)


class _Bench:
    """One trial network for each panel and question, or for a sample of the questions."""

    def __init__(self, shop: Workshop, n_panels: int, seed: int, n_jobs: int | None) -> None:
        self.shop, self.rng, self.n_jobs = shop, np.random.default_rng(seed), n_jobs
        pool = shop.pool
        order = self.rng.permutation(len(shop.questions))
        asked = order[: TRIAL_NETWORKS // n_panels].tolist()
        self.seats = [(panel, question) for panel in range(n_panels) for question in asked]
        self.rows: list[Indices] = []
        truth = []
        for panel, question in self.seats:
            rows = shop.question_rows[question]
            self.rows.append(rows[pool.folds[rows] == panel])
            truth.append(shop.questions[question][pool.labels[self.rows[-1]]] > 0)
        self.truth = np.concatenate(truth).astype(np.int64)
        self.n_held_rows = len(np.unique(np.concatenate(self.rows)))

    def loss(self, votes: Doubles) -> float:
        return fit_calibration(votes[:, None], self.truth).log_loss

    def climb(self, recipes: list[Recipe]) -> list[_Trial]:
        """Train each recipe's networks up its ladder until its held-out loss stops falling."""
        trials = [self._start(recipe) for recipe in recipes]
        while running := [trial for trial in trials if trial.is_running()]:
            tasks = [
                (member, rows, trial.ladder[len(trial.losses)])
                for trial in running
                for member, rows in zip(trial.members, self.rows, strict=True)
            ]
            margins = iter(list(parallel_map(_advance, tasks, self.n_jobs)))
            for trial in running:
                votes = cast_votes(np.concatenate([next(margins) for _ in self.seats]), hard=False)
                trial.votes.append(votes)
                trial.losses.append(self.loss(votes))
        return trials

    def _start(self, recipe: Recipe) -> _Trial:
        members = [
            Member(self.shop, recipe, *seat, rng)
            for seat, rng in zip(self.seats, self.rng.spawn(len(self.seats)), strict=True)
        ]
        rungs = STREAM_LADDER if recipe.style.streams else EPOCH_LADDER
        ladder = sorted({min(rung, self.shop.params.epoch_limit) for rung in rungs})
        return _Trial(recipe, members, ladder, [], [])


def _advance(task: tuple[Member, Indices, int]) -> Singles:
    member, held_rows, epochs = task
    member.train_to(epochs)
    return member.margins(held_rows)
