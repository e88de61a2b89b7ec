"""A small table with every kind of column, and calls on the models trained from it."""

import numpy as np

COLUMNS = ["age", "income", "plan", "floor", "joined"]
ROW = {"age": 34, "income": 2500.5, "plan": "basic", "floor": "2", "joined": "2024-03-01"}
ROWS = [
    ROW,
    {"age": 61, "income": 900.25, "plan": "plus", "floor": "1", "joined": "2024-07-15"},
    {"age": 22, "income": 3800.0, "plan": "pro", "floor": "3", "joined": "2024-11-30"},
]


def churn_csv(n_rows=150):
    random = np.random.default_rng(0)
    lines = [",".join(["customer", *COLUMNS, "churn"])]
    for number in range(n_rows):
        age, income = random.integers(18, 70), round(random.uniform(500, 4000), 2)
        plan = random.choice(["basic", "plus", "pro"])
        floor = random.choice(["1", "2", "3", "roof"])
        joined = np.datetime64("2024-01-01") + random.integers(365) * np.timedelta64(1, "D")
        risk = (age - 44) / 10 - (income - 2250) / 1000 + (plan == "basic") + random.normal()
        churn = "yes" if risk > 0.5 else "no"
        lines.append(f"C{number:04},{age},{income},{plan},{floor},{joined},{churn}")
    return "\n".join(lines)


def upload_model(server, content, **options):
    reply = server.client.post("/v1/models", files={"file": ("model", content)}, **options)
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def ask(client, ref, rows=(ROW,), **options):
    return client.post(f"/v1/models/{ref}/predict", json={"rows": list(rows), **options})


def predictions(client, ref, rows=(ROW,), **options):
    reply = ask(client, ref, rows, **options)
    assert reply.status_code == 200, reply.text
    return reply.json()["predictions"]


def chances(answers):
    return np.array([list(answer["probabilities"].values()) for answer in answers])
