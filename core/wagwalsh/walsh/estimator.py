"""The Walsh-weighted ensemble as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.messages import counted
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import parallel_map, single_threaded_blas
from wagwalsh.ensembles.estimator import ClassWeight, EnsembleClassifier, Seed
from wagwalsh.ensembles.examples import Examples
from wagwalsh.ensembles.scoring import Classifier, right_choices
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding_fit import EncodingStyle, affordable_pieces
from wagwalsh.walsh.comparison import Poll, pool_votes, weighting_effect
from wagwalsh.walsh.mixture.kinds import N_FOLDS, choose_kinds, ramp_sets
from wagwalsh.walsh.mixture.trainer import MixtureTrainer
from wagwalsh.walsh.mixture.weighing import MixtureMembers
from wagwalsh.walsh.params import PAPER_SETTINGS, Activation, Solver, WalshParams
from wagwalsh.walsh.results import WEIGHTINGS, VoteErrors, Weighting
from wagwalsh.walsh.votes import Weighing
from wagwalsh.walsh.voting.trainer import VotingMembers, VotingTrainer

FELL_BACK = Notice(
    code="majority_fallback",
    message="The weighting gave no member of a question any weight, so those members vote alike.",
)


class WalshEnsembleClassifier(EnsembleClassifier[WalshParams]):
    """Small networks of several kinds, in a vote weighted by their Walsh coefficients.

    `WalshParams` and `EnsembleClassifier` describe the arguments.
    After `fit`, `spectrum_` holds the Walsh coefficients of every trained member.
    """

    params_type = WalshParams
    paper_settings = PAPER_SETTINGS

    def __init__(
        self,
        n_members: int | None = None,
        n_hidden: int | None = None,
        max_epochs: int | None = None,
        weighting: Weighting = "w1p",
        *,
        votes: Literal["soft", "hard"] = "soft",
        solver: Solver | None = None,
        activation: Activation | None = None,
        damping: float = 1.0,
        max_rows: int | None = 1000,
        holdout: bool = True,
        adapt: bool = True,
        encoding: EncodingStyle = "piecewise",
        categorical_features: Sequence[int] | None = None,
        linear_features: Sequence[int] | None = None,
        time_features: Sequence[int] | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_members = n_members
        self.n_hidden = n_hidden
        self.max_epochs = max_epochs
        self.weighting = weighting
        self.votes = votes
        self.solver = solver
        self.activation = activation
        self.damping = damping
        self.max_rows = max_rows
        self.holdout = holdout
        self.adapt = adapt
        self.encoding = encoding
        self.categorical_features = categorical_features
        self.linear_features = linear_features
        self.time_features = time_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def staged_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        epochs: Sequence[int],
        groups: ArrayLike | None = None,
        *,
        sample_weight: ArrayLike | None = None,
    ) -> Iterator[Self]:
        """Yield a fitted copy for each number of `epochs`, each from the same start.

        Every member trains for exactly that many epochs, so `adapt` is off in the copies.
        """
        if not epochs or list(epochs) != sorted(set(epochs)):
            raise TrainingError(f"epochs must rise, as in [1, 2, 3], but they are {epochs!r}.")
        stage = copy(self).set_params(adapt=False, max_epochs=epochs[0])
        with single_threaded_blas():
            trainer = stage._trainer(*stage._prepare(X, y, sample_weight, groups))
        for count in epochs:
            stage = stage._changed(max_epochs=count)
            with single_threaded_blas():
                stage._adopt(trainer.train(count, silent))
            yield stage

    def reweighted(self, weighting: Weighting) -> Self:
        """A fitted copy with the same members under another weighting."""
        check_is_fitted(self, "classifier_")
        other = self._changed(weighting=weighting)
        with single_threaded_blas():
            other._adopt(self.members_)
        return other

    def member_margins(self, X: ArrayLike) -> Singles:
        """(rows, entries of `spectrum_`) For every trained member. Above 0 is side 1."""
        return np.concatenate([self.members_.margins(block) for block in self._feature_blocks(X)])

    def poll(self, X: ArrayLike) -> Poll:
        """All five votes, from one pass through the networks."""
        blocks = self._feature_blocks(X)
        with single_threaded_blas():
            weighings = {name: self._weigh(name) for name in WEIGHTINGS}
        everyone = weighings["maj"].scorer
        logits = np.concatenate([everyone.member_logits(block) for block in blocks])
        votes = {
            name: each.scorer.combine(logits[:, each.scorer.member_indices])
            for name, each in weighings.items()
        }
        choices, weights = right_choices(everyone, len(self.classes_)), weighings["w1p"].weights
        return Poll(self.classes_, self.class_weight_, logits, choices, votes, weights)

    def report_fields(
        self,
        folds: Sequence[tuple[Self, Doubles, Indices]],
        weights: Sequence[Doubles] | None,
        n_jobs: int | None,
    ) -> dict[str, Any]:
        by_fold = [np.ones(len(labels)) for _, _, labels in folds] if weights is None else weights

        def measure(fold: int) -> tuple[VoteErrors, Doubles, Doubles]:
            (fitted, values, labels), own = folds[fold], by_fold[fold]
            poll, known = fitted.poll(values), np.isin(labels, fitted.classes_)
            return poll.marks(labels, own).errors(), poll.losses(labels, self.weighting), own[known]

        if not folds:
            return {}
        measured = parallel_map(measure, range(len(folds)), n_jobs)
        errors, losses, counted = zip(*measured, strict=True)
        row_weights, effect = np.concatenate(counted), None
        if row_weights.any():
            effect = weighting_effect(np.hstack(losses), row_weights, self.weighing_)
        return {"votes": pool_votes(errors, [own.sum() for own in by_fold]), "weighting": effect}

    def _fit(self, examples: Examples, seed: int, progress: Progress) -> None:
        trainer = self._trainer(examples, seed)
        self._adopt(trainer.train(self.params_.epoch_limit, progress))

    def _trainer(self, examples: Examples, seed: int) -> MixtureTrainer | VotingTrainer:
        params, self.seed_ = self.params_, seed
        if not params.holdout:
            data = self._encode(examples, seed, params.encoding)
            return VotingTrainer(data, params, seed, self.n_jobs)
        n_numeric = examples.values.shape[1] - len(set(self._columns("categorical_features")))
        max_pieces = affordable_pieces(n_numeric) if params.encoding == "piecewise" else 1
        kinds = choose_kinds(params, examples.effective_rows, max_pieces)
        data = self._encode(examples, seed, params.encoding, pieces=ramp_sets(kinds))
        n_folds = N_FOLDS // 2 if self._is_stand_in and not params.n_members else N_FOLDS
        return MixtureTrainer(data, kinds, params, n_folds, seed, self.n_jobs)

    def _changed(self, **changes: Any) -> Self:
        other: Self = copy(self).set_params(**changes)
        other.params_ = other._checked_params()
        return other

    def _weigh(self, weighting: Weighting) -> Weighing:
        return self.members_.weigh(weighting, self.params_.votes == "hard", self.seed_)

    def _adopt(self, members: MixtureMembers | VotingMembers) -> None:
        self.members_ = members
        self.weighing_ = weighing = self._weigh(self.params_.weighting)
        resolved = {"n_members": len(weighing.weights), "max_epochs": self.params_.epoch_limit}
        self.params_ = self.params_.model_copy(update=resolved)
        self.classifier_ = Classifier(members.encoding, weighing.scorer)
        self.spectrum_ = members.spectrum(weighing)
        self.out_of_fold_ = self._as_given(weighing.out_of_fold)
        self.warnings_ = [FELL_BACK] * weighing.fell_back
        if members.n_unused_rows:
            message = (
                f"No member learned from {counted(members.n_unused_rows, 'training row')}. Raise "
                "n_members, or under the solver lm, max_rows."
            )
            self.warnings_.append(Notice(code="unused_rows", message=message))
