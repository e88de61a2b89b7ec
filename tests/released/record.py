"""Records what a release stores, and what it answers, for `test_released.py`.

    PYTHONPATH=RELEASE/core:RELEASE/service python -m tests.released.record tests/released/vN

RELEASE is a checkout of the released commit. A recording is made once, and never edited.
"""

import gzip
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from tests.service.harness import Server

INCLUDE = ["members", "agreement", "conformal", "contributions"]
ROWS = [
    {"age": 34, "income": 2500.5, "plan": "basic", "town": "t7", "joined": "2024-03-01"},
    {"age": 61, "income": 900.25, "plan": "plus", "town": "t51", "joined": "2024-07-15"},
    {"age": 22, "income": None, "plan": "pro", "town": "t0", "joined": "2024-11-30"},
    {"age": 45, "income": 1e7, "plan": "gold", "town": "nowhere", "joined": None},
]
# Few members keep the files small.
SPECS = {
    "wagged-default": {"algorithm": "wagged_slp", "params": {"n_members": 8}},
    "wagged-paper": {
        "algorithm": "wagged_slp",
        "preset": "paper",
        "params": {"n_members": 5, "max_epochs": 20},
    },
    "walsh-default": {"algorithm": "walsh_mlp", "params": {"n_members": 12, "n_hidden": 6}},
    "walsh-paper": {
        "algorithm": "walsh_mlp",
        "preset": "paper",
        "params": {"n_members": 9, "n_hidden": 6},
    },
}


def customers_csv(n_rows=300):
    """Every kind of column, as a German spreadsheet saves it, and targets of 2 and 3 classes."""
    rng = np.random.default_rng(0)
    lines = ["customer;age;income;plan;town;joined;churn;tier"]
    for number in range(n_rows):
        age, income = rng.integers(18, 70), rng.uniform(500, 4000)
        plan, town = rng.choice(["basic", "plus", "pro"]), rng.integers(55)
        joined = np.datetime64("2024-01-01") + rng.integers(365) * np.timedelta64(1, "D")
        risk = (age - 44) / 10 - (income - 2250) / 1000 + (plan == "basic") + rng.normal()
        written = "" if number % 20 == 7 else f"{income:.2f}".replace(".", ",")
        churn, tier = (
            "yes" if risk > 0.5 else "no",
            ["low", "mid", "high"][np.digitize(risk, [-1, 1])],
        )
        lines.append(f"C{number:04};{age};{written};{plan};t{town};{joined};{churn};{tier}")
    return "\n".join(lines)


def fill(server):
    """Store one of everything. Returns each model's id by name, and the calls to record."""
    client, columns = server.client, list(ROWS[0])
    customers = server.upload(customers_csv(), "customers.csv")
    iris = server.upload_sample("iris")
    client.patch(f"/v1/datasets/{iris['id']}", json={"kinds": {"petal_width": "categorical"}})

    models = {
        f"{name}-{target}": server.train(customers, target, columns=columns, cv_folds=2, **spec)
        for name, spec in SPECS.items()
        for target in ("churn", "tier")
    }
    extras = {
        "auto-threshold": {"algorithm": "auto", "positive_class": "yes", "threshold": 0.3},
        "wagged-vote": {"params": {"n_members": 5, "combine": "vote"}, "class_weight": "balanced"},
        "walsh-studies": SPECS["walsh-paper"]
        | {"sweep": {"n_hidden": [2], "epochs": [1, 2]}, "bias_variance": True},
    }
    for name, spec in extras.items():
        models[name] = server.train(customers, "churn", columns=columns, cv_folds=2, **spec)

    for name in ("wagged-default-churn", "walsh-default-churn", "walsh-paper-churn"):
        client.put("/v1/aliases/churn", json={"model_id": models[name]}).raise_for_status()
    client.post("/v1/aliases/churn/rollback").raise_for_status()
    scoring = client.post("/v1/models/churn/score", json={"dataset_id": customers["id"]}).json()
    assert server.finish(scoring)["status"] == "succeeded"

    paths = ["datasets", "models", "aliases", "aliases/churn", "aliases/churn/history"]
    paths += [f"datasets/{dataset['id']}" for dataset in (customers, iris)]
    paths += [f"jobs/{job['id']}" for job in client.get("/v1/jobs").json()["items"]]
    paths += [f"jobs/{scoring['id']}/result"]
    for name, model in models.items():
        views = ["", "/schema", "/held-out", "/walsh?pairs=true&added_error=true"]
        views += ["/weights"] if name.startswith("wagged") else []
        paths += [f"models/{model}{view}" for view in views]
    return customers, models, paths


def record(folder, data_dir):
    with closing(Server(data_dir)) as server:
        client = server.start().client
        customers, models, paths = fill(server)
        replies = {path: client.get(f"/v1/{path}").raise_for_status() for path in paths}
        predictions = {
            model: client.post(
                f"/v1/models/{model}/predict", json={"rows": ROWS, "include": INCLUDE}
            )
            for model in models.values()
        }
        server.stop()
    with closing(Server(data_dir, worker=False)) as server:
        spec = SPECS["walsh-default"] | {"columns": list(ROWS[0]), "cv_folds": 2}
        queued = server.start().submit(customers, "churn", **spec)
        server.stop()

    answers = {
        "rows": ROWS,
        "include": INCLUDE,
        "models": models,
        "queued_job": queued,
        "replies": {
            path: reply.json() if "json" in reply.headers["content-type"] else reply.text
            for path, reply in replies.items()
        },
        "predictions": {
            model: reply.raise_for_status().json()["predictions"]
            for model, reply in predictions.items()
        },
    }
    shutil.copytree(data_dir / "files", folder / "data" / "files")
    with closing(sqlite3.connect(data_dir / "wagwalsh.db")) as database:
        database.execute("VACUUM INTO ?", [str(folder / "data" / "wagwalsh.db")])
    (folder / "answers.json.gz").write_bytes(gzip.compress(json.dumps(answers).encode(), mtime=0))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(sys.argv[1]).resolve(), Path(scratch) / "data")
