"""The Walsh-weighted ensemble as a scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Literal, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.validation import check_is_fitted

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import parallel_map, single_threaded_blas
from wagwalsh.ensembles.estimator import ClassWeight, EnsembleClassifier, Seed
from wagwalsh.ensembles.scoring import Classifier
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import EncodingStyle, default_pieces
from wagwalsh.walsh.comparison import compare_votes, pool_votes
from wagwalsh.walsh.ensemble import EnsembleTrainer, TrainedMembers
from wagwalsh.walsh.params import PAPER_SETTINGS, Activation, WalshParams
from wagwalsh.walsh.results import WEIGHTINGS, Weighting
from wagwalsh.walsh.scorer import NetworkScorer
from wagwalsh.walsh.weighing import spectrum_of, weigh

FELL_BACK = Notice(
    code="majority_fallback",
    message="The weighting gave no member of a question any weight, so those members vote alike.",
)


class WalshEnsembleClassifier(EnsembleClassifier[WalshParams]):
    """Networks with one hidden layer, trained by Levenberg-Marquardt, in a Walsh-weighted vote.

    `WalshParams` describes the first eleven arguments. `categorical_features` lists the columns
    that hold category codes, and `class_weight` changes `predict` but not `predict_proba`.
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
        activation: Activation = "relu",
        damping: float = 1.0,
        max_rows: int | None = 1000,
        holdout: bool = True,
        adapt: bool = True,
        encoding: EncodingStyle = "piecewise",
        categorical_features: Sequence[int] | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_members = n_members
        self.n_hidden = n_hidden
        self.max_epochs = max_epochs
        self.weighting = weighting
        self.votes = votes
        self.activation = activation
        self.damping = damping
        self.max_rows = max_rows
        self.holdout = holdout
        self.adapt = adapt
        self.encoding = encoding
        self.categorical_features = categorical_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def auto_candidates(cls, n_rows: int, n_columns: int, n_classes: int) -> list[dict[str, Any]]:
        """The settings that `auto` compares, the default first. Each fit chooses its epochs."""
        if n_rows <= 3000:
            return [{}, {"n_hidden": 8, "max_epochs": 3}]
        if n_rows >= 50_000:
            return [{}, {"n_hidden": 64, "max_epochs": 400}]
        return [{}]

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Probabilities, in the order of `classes_`. Class weights do not change them."""
        # scikit-learn wants a row's answer to hold to 1e-7 in any batch, which takes doubles.
        blocks = self._feature_blocks(X)
        scorer = cast(NetworkScorer, self.classifier_.scorer)
        return np.concatenate(
            [scorer.decode(scorer.networks.margins(block.astype(np.float64))) for block in blocks]
        )

    def staged_fit(
        self, X: ArrayLike, y: ArrayLike, epochs: Sequence[int], groups: ArrayLike | None = None
    ) -> Iterator[Self]:
        """Yield a fitted copy for each number of `epochs`, each trained on from the one before.

        Every member trains for exactly that many epochs, so `adapt` is off in the copies.
        """
        if not epochs or list(epochs) != sorted(set(epochs)):
            raise TrainingError(f"epochs must rise, as in [1, 2, 3], but they are {epochs!r}.")
        stage = copy(self).set_params(adapt=False, max_epochs=epochs[0])
        values, labels, group_codes, seed = stage._prepare(X, y, groups)
        with single_threaded_blas():
            trainer = stage._trainer(values, labels, group_codes, seed)
        for count in epochs:
            stage = stage._changed(max_epochs=count)
            with single_threaded_blas():
                members = trainer.train_on(count) if trainer.members else trainer.train(silent)
                stage._adopt(members, trainer.encoding, seed)
            yield stage

    def reweighted(self, weighting: Weighting) -> Self:
        """A fitted copy with the same members under another weighting."""
        check_is_fitted(self, "classifier_")
        other = self._changed(weighting=weighting)
        with single_threaded_blas():
            other._adopt(self.members_, self.classifier_.encoding, self.seed_)
        return other

    def member_margins(self, X: ArrayLike) -> Singles:
        """(rows, members) for every trained member. Above 0 is side 1 of `spectrum_.sides`."""
        blocks = self._feature_blocks(X)
        return np.concatenate([self.members_.networks.decisive_margins(block) for block in blocks])

    def labels_by_vote(self, margins: Singles) -> dict[Weighting, NDArray[Any]]:
        """What `predict` would say under each of the five weightings, given `member_margins`."""
        labels = {}
        for weighting in WEIGHTINGS:
            params = self.params_.model_copy(update={"weighting": weighting})
            with single_threaded_blas():
                scorer = weigh(self.members_, params, self.seed_).scorer
            weighted = scorer.decode(margins[:, scorer.member_indices]) * self.class_weight_
            labels[weighting] = self.classes_[weighted.argmax(axis=1)]
        return labels

    def report_fields(self, folds: Sequence[tuple[Self, Doubles, Indices]]) -> dict[str, Any]:
        errors = list(parallel_map(lambda fold: compare_votes(*fold), folds, self.n_jobs))
        return {
            "votes": pool_votes(errors, [len(labels) for *_, labels in folds]) if folds else None
        }

    def _fit(
        self,
        values: Doubles,
        labels: Indices,
        groups: Indices | None,
        seed: int,
        progress: Progress,
    ) -> None:
        trainer = self._trainer(values, labels, groups, seed)
        self._adopt(trainer.train(progress), trainer.encoding, seed)

    def _trainer(
        self, values: Doubles, labels: Indices, groups: Indices | None, seed: int
    ) -> EnsembleTrainer:
        # The styles can turn ramps down, so small tables get more than a linear model could bear.
        n_numeric = values.shape[1] - len(self._categorical())
        pieces = default_pieces(max(len(values), 1000), n_numeric)
        data = self._encode(values, labels, groups, seed, self.params_.encoding, pieces=pieces)
        return EnsembleTrainer(data, self.params_, seed, self.n_jobs)

    def _feature_blocks(self, X: ArrayLike) -> Iterator[Singles]:
        values = self._checked_values(X)
        blocks = np.array_split(values, len(values) // 4096 + 1)
        return map(self.classifier_.encoding.transform, blocks)

    def _changed(self, **changes: Any) -> Self:
        other: Self = copy(self).set_params(**changes)
        other.params_ = other._checked_params()
        return other

    def _adopt(self, members: TrainedMembers, encoding: Encoding, seed: int) -> None:
        n_members, n_hidden = members.networks.output.shape
        self.params_ = self.params_.model_copy(
            update={
                "n_members": n_members,
                "n_hidden": n_hidden,
                "max_epochs": self.params_.epoch_limit,
            }
        )
        weighing = weigh(members, self.params_, seed)
        self.members_, self.seed_ = members, seed
        self.classifier_ = Classifier(encoding, weighing.scorer)
        self.spectrum_ = spectrum_of(members, weighing, self.params_.holdout)
        self.warnings_ = [FELL_BACK] if weighing.fell_back else []
