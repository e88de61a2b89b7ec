from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.datasets import make_classification

from tests.service.churn import predictions


@dataclass
class Trained:
    """A model, with its answers on the rows that it was trained on."""

    info: dict
    answers: list
    get: object

    @property
    def labels(self):
        return np.array([answer["label"] for answer in self.answers])

    @property
    def votes(self):
        """(rows, stored members) True where the member says `rare`."""
        return np.array(
            [[member["classes"] == ["rare"] for member in row["members"]] for row in self.answers]
        )


@pytest.fixture(scope="session")
def noisy():
    """Rows and labels. The majority class sorts last, so that class order cannot pass for size."""
    values, codes = make_classification(120, 5, flip_y=0.2, weights=[0.62], random_state=0)
    shades = np.resize(["dark", "mid", "pale"], len(codes)).tolist()
    rows = [
        dict(zip("abcde", numbers, strict=True), shade=shade)
        for numbers, shade in zip(values.round(4).tolist(), shades, strict=True)
    ]
    return rows, np.array(["usual", "rare"])[codes]


@pytest.fixture(scope="session")
def noisy_dataset(server, noisy):
    rows, labels = noisy
    lines = [[*rows[0], "target"]]
    lines += [[*row.values(), label] for row, label in zip(rows, labels, strict=True)]
    return server.upload("\n".join(",".join(map(str, line)) for line in lines))


@pytest.fixture(scope="session")
def train_paper(server, noisy, noisy_dataset):
    """`train_paper("walsh_mlp", {"n_members": 9}, sweep=...)`, with the preset `paper`."""

    def train(algorithm, params, **spec):
        spec |= {"preset": "paper", "params": params, "seed": 1, "cv_folds": 2}
        model_id = server.train(noisy_dataset, algorithm=algorithm, **spec)

        def get(path, **query):
            reply = server.client.get(f"/v1/models/{model_id}{path}", params=query)
            assert reply.status_code == 200, reply.text
            return reply.json()

        answers = predictions(server.client, model_id, noisy[0], include=["members"])
        return Trained(get(""), answers, get)

    return train
