"""A table of support tickets with text, times, bounds and lists, and one of customers' visits."""

import numpy as np
import polars as pl

TICKET = {
    "message": "please <b>refund</b> the blue kettle",
    "opened": "2024-03-01T09:30:00+05:30",
    "called": "13:45:20",
    "level": "<0.4",
    "tags": ["app", "web"],
    "scores": [0.5, 1.25, -1.0],
}
OTHER_TICKET = {
    "message": "thanks for the lovely lamp",
    "opened": "2024-09-07T22:00:00+05:30",
    "called": "02:10:00",
    "level": "1.5",
    "tags": ["bill", "mail"],
    "scores": [-2.0, 0.0, 0.25],
}
_WORDS = "the a my our blue red old new kettle lamp order parcel came went today late box lid"
_TAGS = ["app", "web", "bill", "mail", "shop", "card"]


def tickets_csv(n_rows=400):
    """`urgent` follows the message above all, then the hour, the first score and a tag."""
    rng, rows = np.random.default_rng(0), []
    for _ in range(n_rows):
        is_refund, level, scores = rng.random() < 0.5, rng.lognormal(), rng.normal(size=3).round(2)
        words = ["refund" if is_refund else "thanks", *rng.choice(_WORDS.split(), 7)]
        seconds = rng.integers(31_000_000, size=2).astype("m8[s]")
        opened, called = np.datetime64("2024-01-01T00:00:00") + seconds
        tags = rng.choice(_TAGS, rng.integers(1, 4), replace=False)
        risk = 4 * is_refund + 2 * (opened.item().hour < 12) + scores[0] + ("app" in tags)
        rows.append(
            {
                "message": " ".join(rng.permutation(words)),
                "opened": f"{opened}+05:30",
                "called": str(called)[11:],
                "level": "<0.4" if level < 0.4 else f"{level:.2f}",
                "tags": ";".join(tags),
                "scores": str(scores.tolist()),
                "urgent": "yes" if risk + rng.normal() / 2 > 3.5 else "no",
            }
        )
    return pl.DataFrame(rows).write_csv()


def visits_csv(n_customers=80):
    """Each customer has four rows and one label. `note` is free text that says nothing."""
    rng, n_rows = np.random.default_rng(0), 4 * n_customers
    income = rng.normal(size=n_customers)
    left = np.repeat(income + 1.5 * rng.normal(size=n_customers) < 0, 4)
    return pl.DataFrame(
        {
            "customer": np.repeat([f"C{number:03}" for number in range(n_customers)], 4),
            "day": np.datetime64("2024-01-01") + rng.permutation(n_rows) * np.timedelta64(1, "D"),
            "income": (2000 + 500 * np.repeat(income, 4) + 200 * rng.normal(size=n_rows)).round(2),
            "share": rng.uniform(1, 3, n_rows).round(2),
            "note": [" ".join(rng.choice(_WORDS.split(), 8)) for _ in range(n_rows)],
            "left": np.where(left, "yes", "no"),
        }
    ).write_csv()
