from itertools import permutations

import numpy as np
import pytest

from tests.core.model.trained import each_kind, new_rows, trained
from tests.core.training.samples import customers, quickly


def shapley_values(model, row, label, rival):
    """By the definition: each column's mean effect over every order of the columns."""
    encoding, scorer = model.classifier.encoding, model.classifier.scorer
    features = encoding.transform(model.decoder.from_rows([row]).values)

    def log_odds(columns):
        present = np.isin(model.inputs.columns_read(encoding), columns).all(axis=0)
        [shares] = scorer.probabilities(np.where(present, features, model.reference))
        return np.log(shares[label] / shares[rival])

    effects = {name: [] for name in model.info.features}
    for order in permutations(range(len(model.info.features))):
        for place, column in enumerate(order):
            effect = log_odds(order[: place + 1]) - log_odds(order[:place])
            effects[model.info.features[column]].append(effect)
    return {name: np.mean(found) for name, found in effects.items()}


def assert_additive(answer):
    explained, shares = answer["contributions"], answer["probabilities"]
    total = explained["base"] + sum(entry["contribution"] for entry in explained["columns"])
    log_odds = np.log(shares[answer["label"]] / shares[explained["against"]])
    assert total == pytest.approx(log_odds, abs=1e-4)


@each_kind
def test_contributions_add_up_and_are_shapley_values(algorithm, n_classes):
    model, rows = trained(algorithm, n_classes), new_rows(8)
    exact = algorithm == "wagged_slp"
    for row, answer in zip(rows, model.predict(rows, include=["contributions"]), strict=True):
        explained = answer["contributions"]
        pair = map(model.info.classes.index, (answer["label"], explained["against"]))
        found = {entry["column"]: entry["contribution"] for entry in explained["columns"]}
        assert found == pytest.approx(shapley_values(model, row, *pair), abs=1e-6 if exact else 0.1)
        assert explained["exact"] == exact
        assert_additive(answer)


@pytest.mark.parametrize("algorithm", ["wagged_slp", "walsh_mlp"])
def test_the_column_that_decides_a_row_comes_first(algorithm):
    row = new_rows(1)[0] | {"spend": 145, "plan": "plus"}
    [answer] = trained(algorithm).predict([row], include=["contributions"])
    first = answer["contributions"]["columns"][0]
    assert (answer["label"], first["column"]) == ("yes", "spend")
    assert first["contribution"] > 2


def test_perceptrons_that_vote_are_explained_by_their_vote():
    model = quickly(customers(), params={"combine": "vote"}).model
    for answer in model.predict(new_rows(), include=["contributions"]):
        assert not answer["contributions"]["exact"]
        assert_additive(answer)


@pytest.mark.parametrize("params", [{"n_members": 20}, {"n_members": 3, "votes": "hard"}])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_row_is_explained_alike_alone_and_among_many(params, n_classes):
    model = quickly(customers(200, n_classes), "walsh_mlp", params=params, cv_folds=2).model
    rows = new_rows(400)
    together = model.predict(rows, include=["contributions"])
    for row, answer in zip(rows[::57], together[::57], strict=True):
        [alone] = model.predict([row], include=["contributions"])
        own, among = (
            {entry["column"]: entry["contribution"] for entry in each["contributions"]["columns"]}
            for each in (alone, answer)
        )
        assert own == pytest.approx(among, abs=1e-4)
        assert_additive(answer)
