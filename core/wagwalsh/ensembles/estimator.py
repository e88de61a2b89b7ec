"""What the two estimators share: scikit-learn's conventions around a fitted `Classifier`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from wagwalsh.common.arrays import Doubles, Indices, Singles, pick
from wagwalsh.common.notices import Notice
from wagwalsh.common.progress import Progress, silent
from wagwalsh.common.threads import single_threaded_blas
from wagwalsh.ensembles.examples import COPY, Examples, checked_weights
from wagwalsh.ensembles.scoring import Classifier, OutOfFold
from wagwalsh.ensembles.spectrum import Spectrum
from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding_fit import EncodingStyle, TrainingSet, fit_encoding
from wagwalsh.features.wide import Narrowing, is_wide

Params = TypeVar("Params", bound=BaseModel)
ClassWeight = Mapping[Any, float] | Literal["balanced"] | None
Seed = int | np.random.RandomState | None

ACCEPTED = {"dtype": np.float64, "ensure_all_finite": "allow-nan", "accept_sparse": "csr"}
# Sparse rows are made dense this many cells at a time.
UNPACKED_CELLS = 1 << 20


class EnsembleClassifier(ClassifierMixin, BaseEstimator, ABC, Generic[Params]):  # type: ignore[misc]
    """A subclass takes the fields of its `params_type` as arguments, and these:

    categorical_features: indices of the columns that hold category codes 0, 1, 2, ...
    linear_features: indices of columns, such as scores, that are not cut into ramps.
    time_features: indices of dates. A later one counts as the last in training.
    class_weight: "balanced" or a weight per class. It changes `predict`, not `predict_proba`.
    random_state: one seed gives one model, whatever `n_jobs` is.
    n_jobs: threads. None is one, and -1 is all cores.
    """

    params_type: type[Params]
    paper_settings: ClassVar[Mapping[str, Any]]

    categorical_features: Sequence[int] | None
    linear_features: Sequence[int] | None
    time_features: Sequence[int] | None
    class_weight: ClassWeight
    random_state: Seed
    n_jobs: int | None

    classes_: NDArray[Any]
    class_weight_: Doubles
    classifier_: Classifier
    warnings_: list[Notice]
    narrowing_: Narrowing | None
    """What turns wide sparse input into the columns of `classifier_`."""
    out_of_fold_: OutOfFold | None
    params_: Params
    spectrum_: Spectrum
    _is_stand_in = False

    @classmethod
    def from_paper(cls, **overrides: Any) -> Self:
        """An estimator with its paper's settings, apart from `overrides`."""
        return cls(**{**cls.paper_settings, **overrides})

    def make_stand_in(self) -> None:
        """Train half the default members, for a fit that serves only to measure the full one.

        That scores a little worse, so figures from it err on the safe side.
        """
        self._is_stand_in = True

    @abstractmethod
    def _fit(self, examples: Examples, seed: int, progress: Progress) -> None:
        """Set `classifier_`, `spectrum_` and `out_of_fold_`, and resolve `params_`."""

    @abstractmethod
    def report_fields(
        self,
        folds: Sequence[tuple[Self, Doubles, Indices]],
        weights: Sequence[Doubles] | None,
        n_jobs: int | None,
    ) -> dict[str, Any]:
        """This algorithm's own parts of a report.

        `folds` has each fold's fitted estimator, with the values and labels that it held out.
        `weights` has those rows' weights, fold by fold.
        """

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Train on numeric `X`, dense or sparse, in which NaN is a missing cell.

        `sample_weight` says how much each row matters beside the others; 0 leaves it out.
        Rows of one group stay together when rows are held back for tuning and calibration.
        """
        prepared = self._prepare(X, y, sample_weight, groups)
        with single_threaded_blas():
            self._fit(*prepared, progress or silent)
        return self

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Probabilities, in the order of `classes_`. Class weights do not change them."""
        # scikit-learn wants a row's answer to hold to 1e-7 in any batch, which takes doubles.
        blocks: Iterator[Any] = (block.astype(np.float64) for block in self._feature_blocks(X))
        return np.concatenate([self.classifier_.scorer.probabilities(block) for block in blocks])

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The most probable class, after multiplying by any class weights."""
        weighted = self.predict_proba(X) * self.class_weight_
        return np.asarray(self.classes_[weighted.argmax(axis=1)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _feature_blocks(self, X: ArrayLike) -> Iterator[Singles]:
        check_is_fitted(self, "classifier_")
        blocks = self._value_blocks(validate_data(self, X, reset=False, **ACCEPTED))
        return map(self.classifier_.encoding.transform, blocks)

    def _value_blocks(self, matrix: Any) -> Iterator[Doubles]:
        if not self.narrowing_ and isinstance(matrix, np.ndarray):
            yield from self.classifier_.blocks(matrix)
            return
        step = max(1, UNPACKED_CELLS // self.classifier_.encoding.n_columns)
        for start in range(0, matrix.shape[0], step):
            rows = matrix[start : start + step]
            values = self.narrowing_.transform(rows) if self.narrowing_ else rows.toarray()
            yield from self.classifier_.blocks(values)

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, groups: ArrayLike | None
    ) -> tuple[Examples, int]:
        """Check parameters and input. Return the rows to learn from, and a seed."""
        self.params_ = self._checked_params()
        values, targets = validate_data(self, X, y, **ACCEPTED)
        check_classification_targets(targets)
        group_codes = None
        if groups is not None:
            check_consistent_length(targets, groups)
            group_codes = np.unique(groups, return_inverse=True)[1].astype(np.int64)
        weights, rows = checked_weights(sample_weight, len(targets)), np.arange(len(targets))
        if weights is not None and not weights.all():
            rows = np.flatnonzero(weights)
            values, targets, weights = values[rows], targets[rows], weights[rows]
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) < 2:
            raise TrainingError(
                f"The target has only one class, {self.classes_.tolist()[0]!r}. "
                "A classifier needs two or more."
            )
        named = self._named_columns()
        self.class_weight_ = self._class_weights(targets, np.bincount(labels, weights))
        self.warnings_ = []
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        if not isinstance(values, np.ndarray) and not is_wide(values):
            values = values.toarray()
        labels = labels.astype(np.int64)
        examples = Examples.of(values, labels, pick(group_codes, rows), weights, rows)
        self._sources, self.narrowing_ = examples.sources, None
        if not isinstance(values, np.ndarray):
            self.narrowing_, values = Narrowing.fit(
                examples.values,
                examples.labels,
                examples.groups,
                examples.weights,
                named,
                np.random.default_rng([seed, 3]),
                self.n_jobs,
            )
            examples = examples._replace(values=values)
        return examples, seed

    def _named_columns(self) -> list[int]:
        """The columns of `X` that arguments give a role, once checked."""
        named = []
        for name in ("categorical_features", "linear_features", "time_features"):
            for column in self._columns(name):
                if not isinstance(column, int) or not 0 <= column < self.n_features_in_:
                    raise TrainingError(
                        f"{name} holds {column!r}, which is not a column index "
                        f"from 0 to {self.n_features_in_ - 1}."
                    )
                named.append(column)
        return named

    def _places(self, named: Iterable[int]) -> list[int]:
        """Where these named columns of `X` are among the examples' values."""
        if not self.narrowing_:
            return list(named)
        return [int(self.narrowing_.kept.searchsorted(column)) for column in named]

    def _class_weights(self, targets: NDArray[Any], sizes: NDArray[Any]) -> Doubles:
        if self.class_weight is None:
            return np.ones(len(sizes))
        if self.class_weight == "balanced":
            return np.asarray(sizes.sum() / (len(sizes) * sizes))
        return np.asarray(compute_class_weight(self.class_weight, classes=self.classes_, y=targets))

    def _as_given(self, out_of_fold: OutOfFold | None) -> OutOfFold | None:
        """The examples that were held out, as rows of `X`. None if there are none."""
        if out_of_fold is None:
            return None
        rows = self._sources[out_of_fold.rows]
        own = rows != COPY
        return OutOfFold(rows[own], out_of_fold.probabilities[own]) if own.any() else None

    def _encode(
        self, examples: Examples, seed: int, style: EncodingStyle, **options: Any
    ) -> TrainingSet:
        scores = self.narrowing_.score_places if self.narrowing_ else []
        return fit_encoding(
            examples.values,
            examples.labels,
            categorical=self._places(self._columns("categorical_features")),
            linear=self._places(self._columns("linear_features")) + scores,
            times=self._places(self._columns("time_features")),
            style=style,
            groups=examples.groups,
            weights=examples.weights,
            seed=seed,
            n_jobs=self.n_jobs,
            **options,
        )

    def _columns(self, parameter: str) -> list[Any]:
        given = getattr(self, parameter)
        return [] if given is None else np.asarray(given).tolist()

    def _checked_params(self) -> Params:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise TrainingError(f"n_jobs must be None or a non-zero integer, not {self.n_jobs!r}.")
        given = {name: getattr(self, name) for name in self.params_type.model_fields}
        # Grid searches hand out NumPy scalars.
        plain = {k: v.item() if isinstance(v, np.generic) else v for k, v in given.items()}
        try:
            return self.params_type.model_validate(plain)
        except ValidationError as error:
            faults = (
                f"{fault['loc'][0]}={fault['input']!r}: {fault['msg']}"
                if fault["loc"]
                else fault["msg"]
                for fault in error.errors()
            )
            raise TrainingError(f"Bad parameter. {'; '.join(faults)}.") from None
