"""Styles of network: ways to scale the inputs and the start, each suiting some kind of table."""

from typing import NamedTuple

import numpy as np

from wagwalsh.common.arrays import Doubles, Singles
from wagwalsh.features.encoding import Encoding
from wagwalsh.features.encoding_fit import SCORE_CLIP


class Style(NamedTuple):
    ramp_share: float
    """Of a numeric column's variance, the part in its ramps. The rest is in its plain score."""
    column_variance: float
    """Of a numeric column. A category column's is at most 1."""
    relevance: float
    """The power of a feature's use that multiplies its variance. 0 treats all features alike."""
    start_size: float
    """A large start keeps many kinks, for boundaries that wind."""
    bias_input: float
    """Beside features of total length 1. A small one makes the nodes more local."""
    streams: bool = False
    """Whether each epoch is a step on newly drawn rows."""


# Even-handed. Its trial networks measure each feature's use for the others.
FIRST_STYLE = Style(0.5, 0.6, 0, 0.25, 1.0)
_SMOOTH = Style(0.15, 1.0, 1, 0.4, 0.6)  # gentle curves in the columns that matter
_SHARP = Style(0.8, 1.0, 2, 0.6, 0.6)  # steps in a few columns, as trees draw them
_LOCAL = Style(0.4, 0.6, 0, 0.7, 0.5)  # patches, as nearest neighbours draw them
STYLES = (_SMOOTH, _SHARP, _LOCAL)
# For tables of which one draw holds only a small part.
STREAMING_STYLES = (
    _SMOOTH,
    _SHARP._replace(streams=True),
    _LOCAL._replace(relevance=0.5, streams=True),
)
# No feature's use counts as less than this share of the mean, so none is lost for good.
MIN_USE = 0.02


def input_scales(
    style: Style, encoding: Encoding, variances: Doubles, use: Doubles | Singles
) -> Singles:
    """(panels, features + 1) Scales that give a row's features a mean squared length of 1."""
    ramps, columns = encoding.blocks[0], encoding.ramp_columns
    is_score = np.isclose(encoding.ramp_high - encoding.ramp_low, 2 * SCORE_CLIP)
    own = variances[ramps]
    in_ramps = np.bincount(columns, own * ~is_score)[columns]
    shares = np.where(is_score, 1 - style.ramp_share, style.ramp_share)
    squared = np.ones(encoding.n_features)
    # The floor stops a column that is nearly always one value from being blown up.
    squared[ramps] = np.where(
        np.bincount(columns)[columns] > 1,
        style.column_variance * shares / np.where(is_score, own, in_ramps).clip(0.1),
        2.0,  # a two-valued number has one feature, where a category would have two
    )
    by_panel = squared * use**style.relevance
    lengths = by_panel @ variances
    scales = np.full((len(use), encoding.n_features + 1), style.bias_input, np.float32)
    scales[:, :-1] = np.sqrt(by_panel / np.where(lengths > 0, lengths, 1)[:, None])
    return scales


def input_use(energy: Doubles, encoding: Encoding, variances: Doubles) -> Doubles:
    """Each feature's squared gradient plus its column's, per panel, as a multiple of the mean."""
    columns, weights = encoding.feature_columns, variances + 1e-9
    use = energy + 1e-20
    for panel in use:
        in_column = np.bincount(columns, panel * weights)[columns]
        panel += in_column / np.bincount(columns, weights)[columns]
        panel /= panel.sum() / max(1, len(panel))
    return use + MIN_USE
