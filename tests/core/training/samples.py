"""Small made-up tables whose truth is known, and quick settings to train on them."""

import numpy as np
import polars as pl

from wagwalsh import train

QUICK = {
    "wagged_slp": {"n_members": 8},
    "walsh_mlp": {"n_members": 12, "n_hidden": 8, "max_epochs": 3, "adapt": False},
}
ALGORITHMS = list(QUICK)


def customers(n_rows=300, n_classes=2, seed=0):
    """`spend` matters most, then `plan`; `noise` and `joined` do not. Two columns have gaps."""
    rng = np.random.default_rng(seed)
    spend, plan = rng.normal(size=n_rows), rng.integers(3, size=n_rows)
    score = 2 * spend + (plan - 1) + 0.6 * rng.normal(size=n_rows)
    names = np.array(["no", "yes"] if n_classes == 2 else list("abcdefgh"[:n_classes]))
    cuts = np.quantile(score, np.arange(1, n_classes) / n_classes + 0.05)
    gaps = rng.random((2, n_rows)) < 0.05
    return pl.DataFrame(
        {
            "ticket": [f"T{row}" for row in range(n_rows)],
            "spend": (100 + 20 * spend).round(2),
            "plan": np.where(gaps[0], None, np.array(["free", "plus", "pro"])[plan]).tolist(),
            "noise": np.where(gaps[1], None, rng.lognormal(size=n_rows).round(3)).tolist(),
            "joined": np.datetime64("2024-01-01")
            + rng.integers(400, size=n_rows) * np.timedelta64(1, "D"),
            "churn": names[np.searchsorted(cuts, score)],
        }
    )


def numbers(values, labels, **more):
    columns = {f"x{index}": column for index, column in enumerate(values.T)}
    return pl.DataFrame(columns | more | {"churn": labels})


def quickly(frame, algorithm="wagged_slp", params=None, **options):
    params = QUICK[algorithm] | (params or {})
    return train(frame, {"target": "churn", "algorithm": algorithm, "params": params, **options})


def warned(result, code):
    return [warning for warning in result.model.info.warnings if warning.code == code]


def labelled(truth, flipped=0.05, **columns):
    """A table whose label is `truth` on all but a share of its rows, with a column of noise."""
    rng = np.random.default_rng(len(truth))
    labels = np.where(np.array(truth) ^ (rng.random(len(truth)) < flipped), "yes", "no")
    return pl.DataFrame(columns | {"noise": rng.normal(size=len(truth)), "churn": labels})


def accuracy(model, frame, **options):
    return np.mean(
        [a["label"] for a in model.predict(frame, **options)] == frame["churn"].to_numpy()
    )
