"""Everything in Andersen and Martinez, over HTTP."""

import numpy as np
import pytest

SMALL = {"n_members": 9, "max_epochs": 60}


@pytest.fixture(scope="module")
def paper(train_paper):
    return train_paper("wagged_slp", {})


@pytest.fixture(scope="module")
def small(train_paper):
    return train_paper("wagged_slp", SMALL)


def vector(model):
    return np.array([entry["weights"][0] for entry in model.get("/weights")["entries"]])


def test_the_preset_is_the_papers_protocol(paper):
    expected = {
        "n_members": 100,
        "max_epochs": 10_000,
        "learning_rate": 1,
        "margin": 0,
        "error_threshold": 0,
        "keep": "best",
        "combine": "average",
        "sampling": "all",
        "calibrate": False,
    }
    assert expected.items() <= paper.info["provenance"]["params"].items()


def test_the_label_is_equation_6_on_standard_scores_and_indicators(paper, noisy):
    rows, view = noisy[0], paper.get("/weights")
    sums = np.full(len(rows), view["bias"][0])
    for entry in view["entries"]:
        cells = np.array([row[entry["column"]] for row in rows])
        if entry["kind"] == "category":
            feature = cells == entry["category"]
        else:
            feature = (cells - cells.mean()) / cells.std()
        sums += entry["weights"][0] * feature
        assert entry["spread"][0] > 0
    assert len(view["entries"]) == 5 + 3
    np.testing.assert_array_equal(paper.labels == view["classes"][0], sums > 0)
    chances = [answer["probabilities"][view["classes"][0]] for answer in paper.answers]
    assert chances == pytest.approx(1 / (1 + np.exp(-sums)), abs=1e-5)


def test_the_report_has_figure_1_and_the_columns_of_table_3(paper):
    report = paper.info["report"]
    history, members = report["history"], report["members"]
    assert history["epochs"][:100] == list(range(1, 101))
    assert history["epochs"][-100:] == list(range(9901, 10_001))
    assert len(history["accuracy"]) == len(history["epochs"])
    assert members["low"] < members["mean"] < members["high"]
    assert len(report["validation"]["fold_accuracy"]) == 2


def test_each_member_is_its_runs_best_vector_unless_the_last_is_asked_for(
    train_paper, small, noisy
):
    def accuracy(model):
        return np.mean(model.votes == (noisy[1] == "rare")[:, None], axis=0)

    history = small.info["report"]["history"]
    assert accuracy(small) == pytest.approx(history["member_best_accuracy"])
    last = accuracy(train_paper("wagged_slp", SMALL | {"keep": "last"}))
    assert last[0] == pytest.approx(history["accuracy"][-1])
    assert last.mean() == pytest.approx(history["mean_accuracy"][-1])


def test_bagging_is_the_majority_of_members_trained_on_bootstrap_samples(train_paper, small):
    bagged = train_paper("wagged_slp", SMALL | {"combine": "vote", "sampling": "bootstrap"})
    np.testing.assert_array_equal(bagged.labels == "rare", bagged.votes.mean(axis=1) > 0.5)
    assert bagged.votes.var(axis=1).mean() > small.votes.var(axis=1).mean()


def test_members_stop_at_the_threshold_on_equation_7(train_paper):
    model = train_paper("wagged_slp", SMALL | {"error_threshold": 30})
    history = model.info["report"]["history"]
    assert max(history["member_epochs"]) < SMALL["max_epochs"]
    assert min(history["member_best_accuracy"]) >= 1 - 30 / len(model.answers)


@pytest.mark.parametrize(
    "proposal", [{"normalize": True}, {"weight_decay": 0.2}, {"window": 20, "momentum": 0.5}]
)
def test_each_proposal_of_the_conclusion_changes_the_average(train_paper, small, proposal):
    changed = vector(train_paper("wagged_slp", SMALL | proposal))
    plain = vector(small)
    assert 0.5 < changed @ plain / np.linalg.norm(changed) / np.linalg.norm(plain) < 1 - 1e-5
