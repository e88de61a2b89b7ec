"""Checks that the parts of a loaded model, each sound by itself, describe one model."""

import numpy as np

from wagwalsh.errors import ModelFileError
from wagwalsh.model.model import Model

# Both are far beyond any trained model, and inside single precision.
MAX_FEATURE = 1e12
MAX_SUM = 1e37


def check_consistency(model: Model) -> None:
    """Raise ModelFileError unless every row, view and export can be computed from this model."""
    _check_columns(model)
    _check_members(model)
    _check_magnitudes(model)


def _require(holds: object, fault: str) -> None:
    if not holds:
        raise ModelFileError(f"The model file is inconsistent: {fault}.")


def _check_columns(model: Model) -> None:
    inputs, encoding = model.inputs.described, model.classifier.encoding
    _require(model.schema.names == model.info.features, "its features are not its columns")
    _require(model.info.target not in model.info.features, "its target is one of its features")
    coded = np.array([found.role == "category" for found in inputs])
    _require(not coded[encoding.ramp_columns].any(), "it reads a category as a number")
    _require((encoding.ramp_low <= encoding.ramp_high).all(), "a range ends before it starts")
    sizes = np.array([len(found.categories) for found in inputs]) * coded
    codes = encoding.indicator_codes
    _require(
        ((codes >= 0) & (codes < sizes[encoding.indicator_columns])).all()
        and (encoding.lookup_sizes <= sizes[encoding.lookup_columns]).all()
        and coded[encoding.lookup_columns].all(),
        "it reads a category that its column does not have",
    )
    if model.memory and model.classifier.scorer.weight_vector:
        columns, keys = model.memory.columns, model.memory.keys
        is_named = len(columns) == 1 and 0 <= keys[0] <= keys[-1] < sizes[columns[0]]
        _require(is_named, "it remembers a subject that its column does not have")


def _check_members(model: Model) -> None:
    spectrum, stored = model.spectrum, model.classifier.scorer.member_indices
    _require(len(stored) == model.n_members, "it miscounts its members")
    _require(spectrum.sides.shape[1] == len(model.info.classes), "its spectrum has other classes")
    _require(
        np.array_equal(np.unique(spectrum.indices[spectrum.kept]), np.sort(stored)),
        "its spectrum describes other members than it stores",
    )


def _check_magnitudes(model: Model) -> None:
    encoding, scorer = model.classifier.encoding, model.classifier.scorer
    ramps, _, _, lookups = encoding.blocks
    ends = np.zeros((2, encoding.n_features))
    ends[1] = 1
    ends[:, ramps] = encoding.ramp_low, encoding.ramp_high
    ends[:, lookups] = np.abs(encoding.lookup_table).max(initial=0) * np.array([[-1], [1]])
    if encoding.crosses:
        ends[:, lookups.stop :] = np.abs(encoding.crosses.table).max(initial=0) * np.array(
            [[-1], [1]]
        )
    extremes = np.vstack([(ends - encoding.centre) * encoding.scale, model.reference])
    _require(
        np.abs([*extremes, *ends, encoding.centre]).max(initial=0) <= MAX_FEATURE,
        "a feature is too large to compute with",
    )
    largest = scorer.largest_sum(np.abs(extremes).max(axis=0))
    _require(largest <= MAX_SUM, "a weight is too large to compute with")
    with np.errstate(all="ignore"):
        described = [
            [feature.centre, feature.scale, feature.low or 0, feature.high or 0]
            for feature in encoding.describe()
        ]
        scored = scorer.probabilities(extremes.astype(np.float32))
    _require(np.isfinite(described).all(), "a column's unit is too large or small to compute with")
    _require(np.allclose(scored.sum(axis=1), 1), "its probabilities do not sum to 1")
