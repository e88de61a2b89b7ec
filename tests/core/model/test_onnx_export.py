import sys
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from tests.core.model.trained import each_kind, trained
from tests.core.training.samples import ALGORITHMS, customers, quickly
from tests.onnx_runs import Exported
from wagwalsh.ensembles.scoring import Classifier
from wagwalsh.errors import MissingExtraError
from wagwalsh.model.onnx.export import to_onnx
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.table import read_table

PAPER_WALSH = {"max_epochs": 1, "n_members": 8}
MODES = {
    "wagged paper": ("wagged_slp", "paper", {"max_epochs": 20}),
    "wagged majority": ("wagged_slp", "paper", {"max_epochs": 5, "combine": "vote"}),
    "walsh paper": ("walsh_mlp", "paper", PAPER_WALSH),
    "walsh majority": ("walsh_mlp", "paper", PAPER_WALSH | {"weighting": "maj"}),
    "walsh linear vote": ("walsh_mlp", "paper", PAPER_WALSH | {"weighting": "lin"}),
    "walsh soft shares": ("walsh_mlp", "paper", PAPER_WALSH | {"votes": "soft"}),
    "walsh hard calibrated": ("walsh_mlp", "default", {"votes": "hard"}),
    "walsh every kind": ("walsh_mlp", "default", {"n_members": None, "n_hidden": None}),
    "walsh relu": ("walsh_mlp", "default", {"activation": "relu"}),
    "walsh lm on folds": ("walsh_mlp", "default", {"solver": "lm"}),
    "walsh logistic on folds": ("walsh_mlp", "paper", PAPER_WALSH | {"holdout": True}),
    "walsh without folds": ("walsh_mlp", "default", {"holdout": False}),
}


def fit(table, algorithm="wagged_slp", params=None, **options):
    return quickly(table, algorithm, params, cv_folds=2, **options).model


def check(model, frame):
    return Exported(to_onnx(model)).check(frame, model.predict(frame))


def awkward_rows(n_classes=2):
    """New rows, with gaps in every column, unseen categories, times of day and far-off values."""
    rows = customers(300, n_classes, seed=1).with_columns(pl.col("joined").cast(pl.Datetime("ms")))
    changes = [
        *({name: pl.lit(None, rows[name].dtype)} for name in ("spend", "plan", "noise", "joined")),
        {"plan": pl.lit("gold")},
        {"plan": pl.lit("N/A")},
        {"joined": pl.col("joined") + timedelta(days=900, hours=7)},
        *({"spend": pl.lit(value)} for value in (0.0, 1e39, -1.7e308)),
    ]
    return pl.concat([rows, *(rows.head(5).with_columns(**change) for change in changes)])


@each_kind
def test_graph_answers_as_the_model_does(algorithm, n_classes):
    labels = check(trained(algorithm, n_classes), awkward_rows(n_classes))

    assert len(set(labels)) == n_classes


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("mode", MODES)
def test_every_way_of_voting_is_exported(mode, n_classes):
    algorithm, preset, params = MODES[mode]
    model = fit(customers(120, n_classes), algorithm, params, preset=preset)

    assert len(set(check(model, awkward_rows(n_classes)))) > 1


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("rule", ["threshold", "class_weight"])
def test_label_follows_the_models_decision(rule, n_classes):
    favoured = "yes" if n_classes == 2 else "b"
    options = {"positive_class": favoured, "threshold": 0.1}
    if rule == "class_weight":
        options = {"class_weight": {favoured: 9}}
    model, rows = fit(customers(150, n_classes), **options), awkward_rows(n_classes)

    labels = check(model, rows)

    likeliest = [max(a["probabilities"], key=a["probabilities"].get) for a in model.predict(rows)]
    assert labels.count(favoured) > likeliest.count(favoured)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_category_rates_are_exported(n_classes):
    def with_shops(frame, n_shops):
        shops = np.random.default_rng(0).integers(n_shops, size=len(frame))
        return frame.with_columns(shop=pl.Series([f"shop {n}" if n else None for n in shops]))

    model = fit(with_shops(customers(1000, n_classes), 90), params={"focus": 0.0})

    assert len(model.classifier.encoding.lookup_columns)
    check(model, with_shops(awkward_rows(n_classes), 110))


@pytest.mark.parametrize("column", ["spend", "plan", "joined"])
def test_model_of_one_column(column):
    check(fit(customers(100), columns=[column]), awkward_rows())


def test_large_numbers_keep_their_small_differences():
    frame = customers(150).with_columns(pl.col("spend") + 1.7e12)

    assert len(set(check(fit(frame), frame))) == 2


def test_missing_markers_of_the_training_file_are_missing(tmp_path):
    frame = customers(200).with_columns(
        pl.col("noise").fill_null(-999), pl.col("plan").fill_null("not known")
    )
    frame.write_csv(tmp_path / "marked.csv")
    model = fit(read_table(tmp_path / "marked.csv", ReadOptions(missing=["-999", "not known"])))
    gaps = customers(200)

    Exported(to_onnx(model)).check(frame, model.predict(gaps))


def test_columns_may_have_any_name():
    names = {"spend": "label", "noise": "label_", "plan": "größe / 計画", "joined": "constant_0"}
    frame = customers(100).rename(names).with_columns(pl.col("churn").replace("yes", "sí"))
    model = fit(frame)

    assert "sí" in check(model, frame)
    inputs = Exported(to_onnx(model)).session.get_inputs()
    assert [each.name for each in inputs] == ["label__", "größe / 計画", "label_", "constant_0"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_one_row_and_no_rows(algorithm):
    model, rows = trained(algorithm, 4), awkward_rows(4)

    check(model, rows.head(1))
    labels, probabilities = Exported(to_onnx(model)).run(rows.clear())
    assert (labels, probabilities.shape) == ([], (0, 4))


def test_hard_votes_agree_where_a_margin_is_nearly_zero():
    model = fit(customers(120), "walsh_mlp", PAPER_WALSH | {"n_hidden": 64}, preset="paper")
    encoding, scorer = model.classifier.encoding, model.classifier.scorer
    rows = customers(len(scorer.networks), seed=1)
    values = model.decoder.from_rows(rows.to_dicts()).values
    # Put each member's boundary through one of the rows.
    hidden, output = (layer.copy() for layer in scorer.networks.layers)
    output[:, 0, -1] -= scorer.networks.logits(encoding.transform(values))[..., 0].diagonal()
    networks = replace(scorer.networks, layers=[hidden, output])

    check(replace(model, classifier=Classifier(encoding, replace(scorer, networks=networks))), rows)


def test_file_describes_its_inputs_and_is_the_same_each_time():
    model = trained()
    metadata = Exported(to_onnx(model)).metadata

    assert (metadata["target"], metadata["classes"]) == ("churn", ["no", "yes"])
    assert metadata["inputs"][1] == {
        "name": "plan",
        "column": "plan",
        "kind": "categorical",
        "categories": ["free", "plus", "pro"],
    }
    assert to_onnx(model) == to_onnx(model)


def test_without_the_extra_the_error_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)

    with pytest.raises(MissingExtraError, match=r'pip install "\.\[onnx\]"'):
        to_onnx(trained())
