"""The scikit-learn estimator for wagged perceptrons."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.progress import Progress
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.ensembles.estimator import ClassWeight, EnsembleClassifier, Seed
from wagwalsh.ensembles.examples import Examples
from wagwalsh.ensembles.scoring import Classifier
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import EncodingStyle, TrainingSet
from wagwalsh.wagging.ensemble import Ensemble
from wagwalsh.wagging.features import balance_features, choose_pieces
from wagwalsh.wagging.history import TrainingHistory
from wagwalsh.wagging.monotone import Direction, check_monotone, weight_signs
from wagwalsh.wagging.params import PAPER_SETTINGS, WaggedParams
from wagwalsh.wagging.scorer import LinearScorer


class Trace(NamedTuple):
    """Every epoch of one run."""

    accuracy: Doubles
    """(epochs,) On the run's own training rows."""
    vectors: Singles
    """(epochs, features + 1, 1 or classes) The bias is last."""
    encoding: Encoding


class WaggedPerceptronClassifier(EnsembleClassifier[WaggedParams]):
    """Perceptrons trained by the delta rule on their own row orders, averaged into one vector.

    `from_paper()` gives Andersen and Martinez's method as published. The defaults add a margin,
    a piecewise encoding and calibration. `WaggedParams` and `EnsembleClassifier` describe the
    arguments, but for one:

    monotone: by column index, "increasing" or "decreasing". The probability of `classes_[1]` then
    never moves the other way as that column rises. For two classes and numeric columns.

    After `fit`, beside `classes_`, `params_`, `classifier_` and `spectrum_`:

    scorer_: the averaged weights, the members, and each weight's spread over them.
    vectors_: (members, features + 1, 1 or classes) What each run kept, not yet smoothed or scaled.
    last_vectors_: the same for each run's most recent vector.
    history_: training accuracy by epoch, and how many epochs each member ran.
    """

    params_type = WaggedParams
    paper_settings = PAPER_SETTINGS

    scorer_: LinearScorer
    vectors_: Singles
    last_vectors_: Singles
    history_: TrainingHistory

    def __init__(
        self,
        n_members: int | None = None,
        max_epochs: int | None = None,
        *,
        learning_rate: float | None = None,
        margin: float = 1.0,
        margin_noise: float = 1.5,
        focus: float = 1.5,
        keep: Literal["mean", "best", "last"] = "mean",
        combine: Literal["average", "vote"] = "average",
        sampling: Literal["folds", "all", "bootstrap"] = "folds",
        error_threshold: int | None = None,
        normalize: bool = False,
        weight_decay: float = 0.0,
        window: int = 1,
        momentum: float = 0.0,
        calibrate: bool = True,
        encoding: EncodingStyle = "piecewise",
        n_pieces: int | None = None,
        monotone: Mapping[int, Direction] | None = None,
        categorical_features: Sequence[int] | None = None,
        linear_features: Sequence[int] | None = None,
        time_features: Sequence[int] | None = None,
        class_weight: ClassWeight = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_members = n_members
        self.max_epochs = max_epochs
        self.learning_rate = learning_rate
        self.margin = margin
        self.margin_noise = margin_noise
        self.focus = focus
        self.keep = keep
        self.combine = combine
        self.sampling = sampling
        self.error_threshold = error_threshold
        self.normalize = normalize
        self.weight_decay = weight_decay
        self.window = window
        self.momentum = momentum
        self.calibrate = calibrate
        self.encoding = encoding
        self.n_pieces = n_pieces
        self.monotone = monotone
        self.categorical_features = categorical_features
        self.linear_features = linear_features
        self.time_features = time_features
        self.class_weight = class_weight
        self.random_state = random_state
        self.n_jobs = n_jobs

    def trace(self, X: ArrayLike, y: ArrayLike) -> Trace:
        """Train one member and return each epoch's vector, as for the paper's Figs. 1 and 2.

        This estimator is left as it was.
        """
        twin = type(self)(**self.get_params())
        with single_threaded_blas():
            training, ensemble = twin._start(*twin._prepare(X, y, None, None))
            run = ensemble.trace()
        return Trace(1 - run.errors / run.n_rows, run.path, training.encoding)

    def report_fields(
        self,
        folds: Sequence[tuple[Self, Doubles, Indices]],
        weights: Sequence[Doubles] | None,
        n_jobs: int | None,
    ) -> dict[str, Any]:
        return {"history": self.history_}

    def _fit(self, examples: Examples, seed: int, progress: Progress) -> None:
        training, ensemble = self._start(examples, seed)
        members = ensemble.train(progress)
        self.params_ = ensemble.params
        self.scorer_, out_of_fold = ensemble.scorer(members)
        self.out_of_fold_ = self._as_given(out_of_fold)
        self.classifier_ = Classifier(training.encoding, self.scorer_)
        self.spectrum_ = ensemble.spectrum(self.scorer_.members)
        self.vectors_ = np.array([member.kept for member in members])
        self.last_vectors_ = np.array([member.last for member in members])
        if not self._is_stand_in:
            self.history_ = TrainingHistory.from_errors(
                [member.errors for member in members], [member.n_rows for member in members]
            )

    def _named_columns(self) -> list[int]:
        named, categorical = super()._named_columns(), self._columns("categorical_features")
        if self.monotone is None:
            return named
        check_monotone(self.monotone, self.n_features_in_, len(self.classes_), categorical)
        return [*named, *self.monotone]

    def _start(self, examples: Examples, seed: int) -> tuple[TrainingSet, Ensemble]:
        params, values = self.params_, examples.values
        if params.encoding == "standard":
            training = self._encode(examples, seed, "standard")
        else:
            n_numeric = values.shape[1] - len(set(self._columns("categorical_features")))
            pieces = params.n_pieces or choose_pieces(examples.effective_rows, n_numeric)
            params = params.model_copy(update={"n_pieces": pieces})
            training = self._encode(examples, seed, "piecewise", pieces=[pieces])
            training = balance_features(training)
        monotone = self.monotone or {}
        by_place = dict(zip(self._places(monotone), monotone.values(), strict=True))
        signs = weight_signs(by_place, training.encoding)
        return training, Ensemble(training, params, signs, seed, self.n_jobs, self._is_stand_in)
