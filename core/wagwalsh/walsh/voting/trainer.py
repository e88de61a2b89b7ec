"""Training and weighing the members as Windeatt and Zor do, with no rows held out."""

from dataclasses import dataclass

import numpy as np

from wagwalsh.common.arrays import Doubles, Indices, Mask, Singles, pick
from wagwalsh.common.progress import Progress
from wagwalsh.common.threads import parallel_map
from wagwalsh.ensembles.spectrum import Spectrum, analyse
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import TrainingSet
from wagwalsh.walsh.lm_network import LMNetwork, SharedInputs
from wagwalsh.walsh.networks import Networks
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.results import KindWeight, Weighting
from wagwalsh.walsh.votes import Weighing, vote_weights
from wagwalsh.walsh.voting.scorer import Sides, VotingScorer, decisive_margins
from wagwalsh.walsh.voting.subproblems import choose_questions, count_questions

# Sends a tied vote to side 0, and is smaller than any other margin.
TIE_BREAK = 1e-12


@dataclass(frozen=True)
class VotingMembers:
    encoding: Encoding
    networks: Networks
    epochs: int
    questions: Sides
    member_questions: Indices
    labels: Indices
    row_weights: Doubles | None
    votes: Mask
    """(training rows, members) False on rows outside a member's question."""
    n_unused_rows: int

    def weigh(self, weighting: Weighting, hard: bool, seed: int) -> Weighing:
        """Members of zero weight are left out of the scorer."""
        weights, bias = np.zeros(len(self.networks)), np.zeros(len(self.questions))
        fell_back = False
        for question, sides in enumerate(self.questions):
            side, own = sides[self.labels], self.member_questions == question
            votes, truth = self.votes[side != 0][:, own], side[side != 0] > 0
            weights[own], bias[question], none = vote_weights(
                weighting, votes, truth, pick(self.row_weights, side != 0), seed=seed
            )
            fell_back |= none
        kept = np.flatnonzero(weights)
        questions = self.member_questions[kept]
        totals = np.bincount(questions, np.abs(weights[kept])) + np.abs(bias)
        scorer = VotingScorer(
            networks=self.networks.select(kept),
            member_indices=kept,
            member_questions=questions,
            member_weights=weights[kept] / totals[questions],
            questions=self.questions,
            question_bias=bias / totals - TIE_BREAK,
            hard=hard,
            offsets=np.zeros(self.questions.shape[1]),
        )
        n_members, n_nodes = self.networks.layers[0].shape[:2]
        kind = KindWeight(
            name="lm", hidden=[n_nodes], epochs=self.epochs, n_members=n_members, weight=1
        )
        return Weighing(scorer, weights, fell_back, [kind])

    def spectrum(self, weighing: Weighing) -> Spectrum:
        sides, weights = self.questions[self.member_questions], weighing.weights
        indices, kept = np.arange(len(sides)), weights != 0
        return analyse(self.votes, self.labels, sides, indices=indices, weights=weights, kept=kept)

    def margins(self, features: Singles) -> Singles:
        return decisive_margins(self.networks, features)[..., 0].astype(np.float32)


class VotingTrainer:
    """A second call of `train` carries on from the first."""

    def __init__(
        self, data: TrainingSet, params: WalshParams, seed: int, n_jobs: int | None
    ) -> None:
        self._data, self._seed, self._n_jobs = data, seed, n_jobs
        sizes = np.bincount(data.labels)
        n_questions = count_questions(len(sizes))
        # Many questions are each easier than one, and share the work of voting.
        self._n_members = params.n_members or n_questions * max(3, round(40 / n_questions**0.5))
        self._questions = choose_questions(sizes, self._n_members, np.random.default_rng(seed))
        self._rows = [np.flatnonzero(question[data.labels]) for question in self._questions]
        n_nodes = params.n_hidden or (32 if n_questions <= 6 else 16)
        self._shared = SharedInputs(data.features(), params, n_nodes)
        self._networks: dict[int, LMNetwork] = {}
        self._epochs = 0

    def train(self, epochs: int, progress: Progress) -> VotingMembers:
        labels = self._data.labels
        member_questions = np.arange(self._n_members) % len(self._questions)

        def train_member(index: int) -> Mask:
            question = member_questions[index]
            rows = self._rows[question]
            if index not in self._networks:
                signs = self._questions[question][labels[rows]]
                rng = np.random.default_rng([self._seed, index])
                weights = pick(self._data.weights, rows)
                self._networks[index] = LMNetwork(self._shared, rows, signs, weights, rng)
            self._networks[index].train(epochs - self._epochs)
            return self._networks[index].margins(rows) > 0

        votes, used = np.zeros((self._n_members, len(labels)), bool), np.zeros(len(labels), bool)
        progress("members", 0, self._n_members)
        answers = parallel_map(train_member, range(self._n_members), self._n_jobs)
        for index, own in enumerate(answers):
            votes[index, self._rows[member_questions[index]]] = own
            used[self._networks[index].rows] = True
            progress("members", index + 1, self._n_members)
        self._epochs = epochs
        by_member = [self._networks[index].layers() for index in range(self._n_members)]
        inputs = np.arange(self._data.encoding.n_features)
        return VotingMembers(
            encoding=self._data.encoding,
            networks=Networks.stack(inputs, by_member, self._shared.activation),
            epochs=epochs,
            questions=self._questions,
            member_questions=member_questions,
            labels=labels,
            row_weights=self._data.weights,
            votes=np.ascontiguousarray(votes.T),
            n_unused_rows=int(np.count_nonzero(~used)),
        )
