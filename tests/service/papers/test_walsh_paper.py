"""Everything in Windeatt and Zor, over HTTP."""

import numpy as np
import pytest

from tests.service.harness import problem

SMALL = {"n_members": 15, "n_hidden": 8}
WEIGHTINGS = ["maj", "w1d", "w1p", "ada", "lin"]


@pytest.fixture(scope="module")
def experiments(train_paper):
    grid = {"n_hidden": [2, 8], "epochs": [1, 3]}
    return train_paper("walsh_mlp", SMALL, sweep=grid, bias_variance=True)


@pytest.fixture(scope="module")
def by_vote(train_paper, experiments):
    others = [weighting for weighting in WEIGHTINGS if weighting != "w1p"]
    trained = {name: train_paper("walsh_mlp", SMALL | {"weighting": name}) for name in others}
    return trained | {"w1p": experiments}


def column(spectrum, name):
    return np.array([member[name] for member in spectrum["members"]])


def counts(values, truth):
    """n11, n10, n00 and n01 of boolean `values`, whose first axis is the rows."""
    ones, zeros = values[truth], values[~truth]
    return ones.sum(axis=0), (~ones).sum(axis=0), (~zeros).sum(axis=0), zeros.sum(axis=0)


def test_the_preset_is_the_papers_protocol(train_paper):
    model = train_paper("walsh_mlp", {})
    expected = {
        "n_members": 200,
        "n_hidden": 64,
        "max_epochs": 1,
        "weighting": "w1p",
        "votes": "hard",
        "max_rows": None,
        "holdout": False,
        "encoding": "standard",
    }
    assert expected.items() <= model.info["provenance"]["params"].items()
    assert len(model.get("/walsh")["members"]) == 200


def test_equations_6_to_9_follow_from_the_members_answers(by_vote, noisy):
    # The majority vote keeps every member, and all five models have the same members.
    votes, truth = by_vote["maj"].votes, noisy[1] == "rare"
    spectrum = by_vote["w1p"].get("/walsh", pairs=True, added_error=True)
    assert spectrum["members"][0]["side0"] == ["usual"]
    assert column(spectrum, "gamma") == pytest.approx(1 - 2 * np.mean(~truth))

    n11, n10, n00, n01 = first_order = counts(votes, truth)
    for name, expected in zip(["n11", "n10", "n00", "n01"], first_order, strict=True):
        np.testing.assert_array_equal(column(spectrum, name), expected)
    np.testing.assert_array_equal(column(spectrum, "s1"), n11 + n00 - n01 - n10)
    weights = (n11 - n10).clip(0) * (n00 - n01).clip(0)
    np.testing.assert_array_equal(column(spectrum, "weight"), weights)
    np.testing.assert_array_equal(column(spectrum, "kept"), weights > 0)

    n11, n10, n00, n01 = counts(votes[:, :, None] ^ votes[:, None], truth)
    s2, added_error = n11 + n00 - n01 - n10, (n11 - n01) / len(truth)
    np.testing.assert_array_equal(spectrum["s2"], s2)
    np.testing.assert_allclose(spectrum["added_error"], added_error, atol=1e-12)
    pairs = first, second = np.triu_indices(len(weights), 1)
    per_row, pair_weights = s2[pairs] / len(truth), (weights[first] + weights[second]) / 2
    assert spectrum["s2m"] == pytest.approx(per_row.mean())
    assert spectrum["s2w"] == pytest.approx(np.average(per_row, weights=pair_weights))
    assert spectrum["mean_added_error"] == pytest.approx(added_error[pairs].mean())


@pytest.mark.parametrize("weighting", ["maj", "w1d", "w1p", "ada"])
def test_the_label_is_the_weighted_vote_and_its_probability_the_share(by_vote, noisy, weighting):
    votes, truth = by_vote["maj"].votes, noisy[1] == "rare"
    n11, n10, n00, n01 = counts(votes, truth)
    weights = {
        "maj": np.ones(len(n11)),
        "w1d": (n11 + n00 - n10 - n01).clip(0),
        "w1p": (n11 - n10).clip(0) * (n00 - n01).clip(0),
        "ada": np.log((n11 + n00) / (n10 + n01)).clip(0),
    }[weighting]
    share, model = votes @ weights / weights.sum(), by_vote[weighting]
    np.testing.assert_array_equal(model.labels == "rare", share > 0.5)
    chances = [answer["probabilities"]["rare"] for answer in model.answers]
    assert chances == pytest.approx(share, abs=1e-5)


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_one_report_gives_the_error_that_each_vote_has_in_a_job_of_its_own(by_vote, weighting):
    compared = by_vote["w1p"].info["report"]["votes"]
    assert compared[weighting] == pytest.approx(1 - by_vote[weighting].info["metrics"]["accuracy"])


def test_a_job_sweeps_capacity_against_strength(experiments):
    report = experiments.info["report"]
    cells = {(cell["n_hidden"], cell["epochs"]): cell for cell in report["sweep"]["cells"]}
    assert list(cells) == [(2, 1), (2, 3), (8, 1), (8, 3)]
    assert cells[8, 1]["votes"] == pytest.approx(report["votes"])
    assert cells[8, 1]["error"] == pytest.approx(report["votes"]["w1p"])
    for measure in ("s2m", "s2w"):
        assert len({cell[measure] for cell in cells.values()} - {None}) == 4


def test_a_job_splits_the_members_error_into_bayes_bias_and_variance(experiments):
    report = experiments.info["report"]
    result, votes = report["bias_variance"], report["votes"]
    for parts, weighting in [(result["majority"], "maj"), (result["weighted"], "w1p")]:
        total = result["bayes"]["error"] + parts["bias"] + parts["variance"]
        assert total == pytest.approx(votes["base"])
        assert parts["vote_error"] == pytest.approx(votes[weighting])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"algorithm": "walsh_mlp", "bias_variance": True}, "two classes"),
        ({"algorithm": "walsh_mlp", "sweep": {"epochs": [0]}}, "epochs"),
        ({"algorithm": "wagged_slp", "sweep": {}}, "walsh_mlp"),
        ({"preset": "paper"}, "algorithm"),
    ],
)
def test_an_experiment_that_cannot_run_is_refused_before_it_is_queued(client, wine, spec, cause):
    reply = client.post("/v1/jobs", json={"dataset_id": wine["id"], "target": "target", **spec})
    assert cause in problem(reply, 422)


def test_weights_that_are_all_zero_fall_back_to_the_majority_and_say_so(server):
    # One row in 20 is positive, at every value alike, so no member is right on most of them.
    rows = [f"{row % 7},{'yes' if row < 14 else 'no'}" for row in range(280)]
    dataset = server.upload("\n".join(["x,target", *rows]))
    params = SMALL | {"max_epochs": 8}
    model_id = server.train(
        dataset, algorithm="walsh_mlp", preset="paper", params=params, cv_folds=2
    )
    model = server.client.get(f"/v1/models/{model_id}").json()
    assert "majority_fallback" in [warning["code"] for warning in model["warnings"]]
    spectrum = server.client.get(f"/v1/models/{model_id}/walsh").json()
    assert column(spectrum, "weight").tolist() == [1] * SMALL["n_members"]
