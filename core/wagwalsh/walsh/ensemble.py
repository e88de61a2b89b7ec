"""Training an ensemble's members, round by round, panel by panel."""

from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.progress import Progress
from wagwalsh.common.threads import parallel_map
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.walsh.member import Member, Workshop
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.panels import FOLDS, gather_pool
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.questions import MAX_QUESTIONS, choose_questions, count_questions
from wagwalsh.walsh.recipes import adapted_plan, plain_plan
from wagwalsh.walsh.scorer import Sides, cast_votes

# (up to this many questions, members for each)
MEMBERS_BY_QUESTIONS = ((1, 40), (15, 20), (45, 10), (120, 4), (MAX_QUESTIONS, 3))
# Panels hold out about this many rows between them, where the table has them.
HELD_OUT_ROWS = 1500


@dataclass(frozen=True)
class TrainedMembers:
    """All that is needed to weigh, prune and calibrate the members, by any weighting."""

    networks: Networks
    questions: Sides
    member_questions: Indices
    member_panels: Indices
    labels: Indices
    margins: list[Singles]
    """For each question, (its rows, its members)."""
    folds: Indices
    """The panel that never saw each row, or -1."""
    held_weights: Doubles
    held_margins: Singles
    """(held rows, members), and 0 for the members of other panels."""

    @property
    def held_rows(self) -> Indices:
        return np.flatnonzero(self.folds >= 0)


class EnsembleTrainer:
    """Members train once to their recipes' epochs, and can then be trained on."""

    def __init__(
        self, data: TrainingSet, params: WalshParams, seed: int, n_jobs: int | None
    ) -> None:
        rng = np.random.default_rng(seed)
        sizes = np.bincount(data.labels)
        n_questions = count_questions(len(sizes))
        wanted_panels = int(np.clip(-(-HELD_OUT_ROWS * FOLDS // len(data.labels)), 4, FOLDS))
        self.n_members = params.n_members or _default_members(n_questions)
        self.n_nodes = params.n_hidden or (32 if n_questions <= 6 else 16)
        questions = choose_questions(sizes, self.n_members, rng)
        self.n_panels = (
            min(wanted_panels, self.n_members // len(questions)) if params.holdout else 1
        )
        limited = params.max_rows is not None
        pool = gather_pool(
            data, self.n_panels, holdout=params.holdout, limited=limited, rng=rng, n_jobs=n_jobs
        )
        self.shop = Workshop(pool, questions, params, self.n_nodes)
        self.encoding, self.seed, self.n_jobs = data.encoding, seed, n_jobs
        self.members: list[Member] = []

    def train(self, progress: Progress) -> TrainedMembers:
        shop, params = self.shop, self.shop.params
        progress("members", 0, self.n_members)
        if params.adapts:
            plan = adapted_plan(shop, self.encoding, self.n_panels, self.seed, self.n_jobs)
        else:
            plan = plain_plan(shop, self.encoding, self.n_panels)
        n_questions = len(shop.questions)
        n_seats = self.n_panels * n_questions
        totals: dict[int, Doubles] = {}
        margins: list[Singles] = []

        def build(index: int) -> tuple[Member, Singles]:
            turn, seat = divmod(index, n_seats)
            panel, question = divmod(seat, n_questions)
            # Each panel's turns step through the whole plan, so every panel gets the mix.
            recipe = plan.recipe_at((index // n_questions + 0.5) * n_questions / self.n_members)
            vote = totals[seat] / turn if seat in totals else None
            rng = np.random.default_rng([self.seed, index])
            member = Member(shop, recipe, panel, question, rng, vote)
            member.train_to(recipe.epochs)
            return member, member.margins(shop.question_rows[question])

        # Members wait for earlier ones only where those steer their draw of rows.
        steered = params.holdout and shop.most_rows > shop.row_limit
        step = n_seats if steered else self.n_members
        for start in range(0, self.n_members, step):
            indices = range(start, min(start + step, self.n_members))
            for member, margin in parallel_map(build, indices, self.n_jobs):
                if steered:
                    seat = len(margins) % n_seats
                    totals[seat] = totals.get(seat, 0.0) + cast_votes(margin, hard=False)
                self.members.append(member)
                margins.append(margin)
                progress("members", len(margins), self.n_members)
        return self._collect(margins)

    def train_on(self, epochs: int) -> TrainedMembers:
        """Continue every member, on the rows that it has, to this many epochs in all."""

        def advance(member: Member) -> Singles:
            member.train_to(epochs)
            return member.margins(self.shop.question_rows[member.question])

        return self._collect(list(parallel_map(advance, self.members, self.n_jobs)))

    def _collect(self, margins: list[Singles]) -> TrainedMembers:
        shop, pool, members = self.shop, self.shop.pool, self.members
        weights = [member.unscaled_weights() for member in members]
        networks = Networks.stack(weights, self.encoding.n_features, shop.logistic)
        member_questions = np.array([member.question for member in members])
        member_panels = np.array([member.panel for member in members])
        n_questions = len(shop.questions)
        by_question = [np.array(margins[first::n_questions]).T for first in range(n_questions)]
        held = np.flatnonzero(pool.folds >= 0)
        held_margins = np.zeros((len(held), len(members)), np.float32)

        def judge(panel: int) -> None:
            places = np.flatnonzero(pool.folds[held] == panel)
            own = np.flatnonzero(member_panels == panel)
            features = pool.inputs[held[places], :-1]
            held_margins[np.ix_(places, own)] = networks.select(own).margins(features)

        if len(held):
            list(parallel_map(judge, range(self.n_panels), self.n_jobs))
        return TrainedMembers(
            networks=networks,
            questions=shop.questions,
            member_questions=member_questions,
            member_panels=member_panels,
            labels=pool.labels,
            margins=by_question,
            folds=pool.folds,
            held_weights=pool.table_weights(held) if len(held) else np.empty(0),
            held_margins=held_margins,
        )


def _default_members(n_questions: int) -> int:
    """Many questions are each easier than one, and share the work of voting."""
    return n_questions * next(each for most, each in MEMBERS_BY_QUESTIONS if n_questions <= most)
