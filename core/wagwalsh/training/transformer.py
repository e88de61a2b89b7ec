"""The service's column typing and feature encoding, as a scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from wagwalsh.common.arrays import Doubles, Indices, Singles
from wagwalsh.common.messages import counted
from wagwalsh.errors import RowError, TableError
from wagwalsh.features.encoding import Encoding, Feature
from wagwalsh.features.encoding_fit import TrainingSet, fit_encoding
from wagwalsh.features.inputs import Inputs
from wagwalsh.schema.cells import Cells
from wagwalsh.schema.columns import Schema
from wagwalsh.schema.dates import DateOrder, iso_date
from wagwalsh.schema.frames import frame_cells, frame_columns, is_frame
from wagwalsh.schema.names import positional_name, unused_name
from wagwalsh.tables.inputs import read_inputs
from wagwalsh.tables.options import Kind, ReadOptions
from wagwalsh.tables.profile import MAX_CLASSES, ColumnProfile
from wagwalsh.tables.table import Table
from wagwalsh.training.prepare import read_rows
from wagwalsh.training.targets import choose_inputs
from wagwalsh.training.text_choice import choose_design

_ENCODINGS = ("piecewise", "standard", "codes")


class TableEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn a pandas or Polars frame of mixed columns into numbers with no gaps.

    Columns are typed as in an upload, and identifiers and constants are left out. Dates, lists
    and, given class labels, free text and a snapshot's date give the same inputs as in a job.
    Later frames are matched by column name. A 2-D array has its columns named by position.

    Parameters
    ----------
    encoding : {"piecewise", "standard", "codes"}
        `piecewise` cuts numbers and dates into linear pieces at their quantiles, and `standard`
        gives standard scores; both one-hot encode categories and flag missing cells.
        `codes` keeps one output for each column but free text, with NaN for missing and -1 for
        unseen, for an estimator that takes `categorical_features`.
    columns : list of str, optional
        The columns to use, whatever their kind.
    kinds, missing, decimal, date_order, case_sensitive
        As in `ReadOptions`.
    strict : bool
        Raise `RowError` for a missing cell, an unseen category or a value far out of range.
    random_state : int
        Seeds the sample that sets the quantiles, and the folds of target encoding.

    Attributes
    ----------
    schema_ : Schema
        The columns in use. `schema_.categorical` lists those that hold codes.
    profile_ : TableProfile
        What each column was found to be, with warnings.
    """

    n_features_in_: int

    def __init__(
        self,
        encoding: str = "piecewise",
        *,
        columns: Sequence[str] | None = None,
        kinds: Mapping[str, Kind] | None = None,
        missing: Sequence[str] | None = None,
        decimal: str | None = None,
        date_order: DateOrder | None = None,
        case_sensitive: bool = False,
        strict: bool = False,
        random_state: int = 0,
    ) -> None:
        self.encoding = encoding
        self.columns = columns
        self.kinds = kinds
        self.missing = missing
        self.decimal = decimal
        self.date_order = date_order
        self.case_sensitive = case_sensitive
        self.strict = strict
        self.random_state = random_state

    @property
    def schema_(self) -> Schema:
        return self.inputs_.schema

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the columns. With labels `y`, a column of many categories is target encoded."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Singles | Doubles:
        """As `fit` then `transform`, but target encoding leaves out a row's own label."""
        fitted = self._fit(X, y)
        return fitted.features() if isinstance(fitted, TrainingSet) else fitted

    def transform(self, X: Any) -> Singles | Doubles:
        """Features of shape (rows, features). A row's features do not depend on other rows."""
        check_is_fitted(self)
        cells = frame_cells(_as_frame(X, self.n_features_in_), self.schema_.names)
        cells = {name: _widened(column) for name, column in cells.items()}
        values = self.inputs_.decoder(warn=False).from_columns(cells, self.strict).values
        if self.encoding_ is None:
            return values
        return np.ascontiguousarray(self.encoding_.transform(values))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Names such as `age[30..41]`, `city=Oslo` and `age:missing`."""
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(f"input_features should have length {self.n_features_in_}.")
        if self.encoding_ is None:
            return np.array(self.schema_.names, dtype=object)
        taken: set[str] = set()
        names = [unused_name(self._name(feature), taken) for feature in self.encoding_.describe()]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _fit(self, X: Any, y: Any) -> TrainingSet | Doubles:
        if self.encoding not in _ENCODINGS:
            raise ValueError(f"encoding must be one of {_ENCODINGS}, not {self.encoding!r}.")
        options = ReadOptions.model_validate(
            {name: getattr(self, name) for name in ("missing", "decimal", "date_order")}
            | {"kinds": self.kinds or {}, "case_sensitive": self.case_sensitive}
        )
        frame = _as_frame(X)
        table = Table.from_frame(frame, options)
        names = [column.name for column in frame_columns(frame)]
        self.n_features_in_ = len(names)
        self.feature_names_in_ = np.array(names, dtype=object)
        if not _has_names(X):
            del self.feature_names_in_
        self.profile_ = table.profile
        labels = None if self.encoding == "codes" else _class_codes(y, table.profile.n_rows)
        found = choose_inputs(table.profile, self.columns, with_text=labels is not None)
        keep = np.ones(table.profile.n_rows, np.bool_)
        self.encoding_: Encoding | None = None
        if self.encoding == "codes":
            found = [column for column in found if not column.is_constant_date]
            columns, values = read_inputs(table, found, keep)
            self.inputs_ = _with_exact_markers(Inputs(Schema(columns=columns)), found)
            return values
        codes = np.zeros(len(keep), np.int64) if labels is None else labels
        data = read_rows(table, found, keep, codes, [], may_drop=self.columns is None)
        design = choose_design(data, self.random_state, None)
        self.inputs_ = _with_exact_markers(design.inputs, found)
        training = fit_encoding(
            design.training_values(data),
            labels,
            categorical=self.inputs_.having("category"),
            linear=self.inputs_.having("linear"),
            times=self.inputs_.having("time"),
            style="standard" if self.encoding == "standard" else "piecewise",
            seed=self.random_state,
        )
        self.encoding_ = training.encoding
        return training

    def _name(self, feature: Feature) -> str:
        found = self.inputs_.described[feature.column]
        name = found.column if found.part is None else f"{found.column}:{found.part}"
        if feature.category is not None:
            return f"{name}={found.categories[feature.category]}"
        if feature.low is None or feature.high is None:
            return f"{name}:{feature.kind}"
        if self.encoding == "standard" or found.role == "linear":
            return name
        is_date = found.role == "time" and found.part is None
        low, high = (
            iso_date(end) if is_date else f"{end:.4g}" for end in (feature.low, feature.high)
        )
        return f"{name}[{low}..{high}]"


def _has_names(X: Any) -> bool:
    return is_frame(X) or isinstance(X, Mapping)


def _with_exact_markers(inputs: Inputs, found: Sequence[ColumnProfile]) -> Inputs:
    """An encoder gives no warnings, so only the very cells that it could not read stay missing."""
    cells = {column.name: column.unreadable for column in found}
    columns = [
        c.model_copy(update={"missing": c.missing + cells[c.name], "unparseable": []})
        for c in inputs.schema.columns
    ]
    return replace(inputs, schema=inputs.schema.with_columns(columns))


def _as_frame(X: Any, width: int | None = None) -> Any:
    """A frame as it is, or an array of `width` columns with these named by position."""
    if _has_names(X):
        return X.collect() if isinstance(X, pl.LazyFrame) else X
    array = np.asarray(X, dtype=None if hasattr(X, "dtype") else object)
    if array.ndim != 2:
        raise TableError(
            f"Expected a frame or a 2-D array, not {type(X).__name__} of shape {array.shape}. "
            "Reshape your data."
        )
    if width not in (None, array.shape[1]):
        raise RowError(
            f"X has {counted(array.shape[1], 'feature')}, but TableEncoder is expecting "
            f"{width} features as input."
        )
    return {positional_name(j): cells for j, cells in enumerate(array.T)}


def _widened(cells: Cells) -> Cells:
    """`fit` read a float32 0.1 as 0.1, not 0.10000000149. `transform` must give the same."""
    if isinstance(cells, np.ndarray) and cells.dtype in (np.float16, np.float32):
        return pl.Series(cells).cast(pl.String).cast(pl.Float64).to_numpy()
    return cells


def _class_codes(y: Any, n_rows: int) -> Indices | None:
    """Labels for target encoding, or None if there are none or `y` is continuous."""
    if y is None:
        return None
    labels = np.asarray(y)
    if len(labels) != n_rows:
        raise ValueError(f"X has {counted(n_rows, 'row')}, but y has {len(labels):,}.")
    if labels.ndim != 1:
        return None
    classes, codes = np.unique(labels.astype(str), return_inverse=True)
    return codes.astype(np.int64) if 1 < len(classes) <= min(MAX_CLASSES, n_rows // 2) else None
