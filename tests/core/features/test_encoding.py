import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from wagwalsh.errors import TrainingError
from wagwalsh.features.encoding_fit import fit_encoding


@pytest.fixture(scope="module")
def table():
    """A skewed number with gaps, a large offset, 4 categories, and 300 categories."""
    rng = np.random.default_rng(0)
    values = np.column_stack(
        [
            rng.lognormal(0, 3, 2000),
            1.7e9 + rng.normal(size=2000),
            rng.integers(4, size=2000),
            rng.integers(300, size=2000),
        ]
    )
    values[::9, 0] = values[::11, 2] = np.nan
    return values, rng.integers(2, size=2000)


def obvious_feature(feature, origin, cell):
    if feature.kind == "range":
        raw = min(max(origin if np.isnan(cell) else cell, feature.low), feature.high)
    elif feature.kind == "missing":
        raw = np.isnan(cell)
    elif feature.kind == "category":
        raw = cell == feature.category
    else:
        raw = feature.rates[int(cell)] if 0 <= cell < len(feature.rates) else 0
    return (raw - feature.centre) * feature.scale


def test_features_are_what_their_descriptions_say(table):
    encoding = fit_encoding(*table, categorical=[2, 3]).encoding
    rows = np.vstack([table[0][:40], [1e300, -1e300, -1, -1], [np.nan] * 4, [0, 0, 9, 999]])
    features = encoding.describe()
    expected = [
        [obvious_feature(f, encoding.origin[f.column], row[f.column]) for f in features]
        for row in rows
    ]
    assert {feature.kind for feature in features} == {"range", "missing", "category", "rate"}
    np.testing.assert_allclose(encoding.transform(rows), expected, atol=1e-4)


def test_the_standard_style_is_standard_scores_and_one_hot(table):
    values = table[0][~np.isnan(table[0]).any(axis=1), :3]
    features = fit_encoding(values, categorical=[2], style="standard").features()
    scores = StandardScaler().fit_transform(values[:, :2])
    expected = np.hstack([scores, np.eye(4)[values[:, 2].astype(int)]])
    np.testing.assert_allclose(features, expected, atol=1e-4)


def test_an_outlier_does_not_flatten_the_other_rows():
    values = np.append(np.arange(99.0), 1e12)[:, None]
    features = fit_encoding(values).features()
    assert (np.ptp(features[:99], axis=0) > 0.9).all()


def test_class_rates_find_signal_but_never_a_rows_own_label(table):
    codes, noise = table[0][:, 3:], table[1]
    rates = fit_encoding(codes, noise, categorical=[0]).features()[:, -1]
    assert roc_auc_score(noise, rates) == pytest.approx(0.5, abs=0.05)
    signal = codes[:, 0].astype(int) % 2
    rates = fit_encoding(codes, signal, categorical=[0]).features()[:, -1]
    assert max(roc_auc_score(signal, rates), roc_auc_score(signal, -rates)) > 0.98


def test_a_value_that_few_rows_have_is_not_lost_in_a_large_table():
    values = np.zeros((400_000, 1))
    values[[7, 9]] = 3.0
    features = fit_encoding(values).features(np.array([6, 7]))
    assert np.ptp(features) == pytest.approx(1)


def test_one_hot_past_the_limit_is_refused():
    with pytest.raises(TrainingError, match="10,000"):
        fit_encoding(np.arange(10_001.0)[:, None], categorical=[0], style="standard")
