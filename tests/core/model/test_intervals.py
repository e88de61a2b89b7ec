from pathlib import Path

import numpy as np
import pytest

import wagwalsh
from tests.core.model.trained import each_kind, new_rows, trained
from tests.core.training.samples import ALGORITHMS, customers, quickly


def intervals(model, rows):
    answers = model.predict(rows, include=["interval"])
    return answers, *np.array([[a["interval"]["low"], a["interval"]["high"]] for a in answers]).T


@each_kind
def test_the_interval_holds_the_confidence(algorithm, n_classes):
    answers, low, high = intervals(trained(algorithm, n_classes), new_rows(200))
    confidence = [answer["confidence"] for answer in answers]
    assert ((low >= 0) & (low < confidence) & (confidence < high) & (high <= 1)).all()


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_model_of_other_rows_falls_inside_about_nine_times_in_ten(algorithm):
    models = [
        quickly(customers(500, seed=seed), algorithm, cv_folds=2).model for seed in range(2, 8)
    ]
    rows, inside = new_rows(300), []
    for model in models:
        answers, low, high = intervals(model, rows)
        for other in set(models) - {model}:
            pairs = zip(other.predict(rows), answers, strict=True)
            theirs = np.array([its["probabilities"][own["label"]] for its, own in pairs])
            inside.append((low <= theirs) & (theirs <= high))
    assert 0.83 < np.mean(inside) < 0.97


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_more_rows_give_narrower_intervals(algorithm):
    models = (quickly(customers(n_rows), algorithm, cv_folds=2).model for n_rows in (150, 5000))
    few, many = (
        np.mean(high - low) for _, low, high in (intervals(m, new_rows(200)) for m in models)
    )
    assert many < 0.6 * few


def test_a_table_too_small_to_halve_rules_nothing_out():
    frame = customers(40).sort("churn")
    _, low, high = intervals(quickly(frame[[0, 1, 39]], columns=["spend"]).model, new_rows())
    assert (low.max(), high.min()) == (0, 1)


def test_a_model_of_format_1_says_that_it_has_none():
    file = min(Path(__file__).parents[2].glob("released/v1/data/files/models/*.safetensors"))
    model = wagwalsh.load(file)
    with pytest.raises(wagwalsh.RowError, match="Train it again"):
        model.predict([model.schema.example()], include=["interval"])
