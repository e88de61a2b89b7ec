import pytest
from pydantic import ValidationError

from tests.core.training.samples import customers
from wagwalsh import train
from wagwalsh.errors import TrainingError
from wagwalsh.tables.table import Table
from wagwalsh.training.spec import TrainingSpec, check_spec


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"params": {"n_members": 5}}, "`params` needs an explicit `algorithm`"),
        ({"preset": "paper"}, "'paper' needs an explicit `algorithm`"),
        ({"algorithm": "forest", "params": {"depth": 3}}, "algorithm"),
        ({"algorithm": "wagged_slp", "params": {"n_hidden": 8}}, "params.n_hidden"),
        ({"algorithm": "walsh_mlp", "params": {"n_members": 0}}, "params.n_members"),
        ({"algorithm": "walsh_mlp", "params": [1]}, "params"),
        ({"algorithm": "wagged_slp", "sweep": {}}, "`sweep` needs the `algorithm` walsh_mlp"),
        ({"bias_variance": True}, "`bias_variance` needs the `algorithm` walsh_mlp"),
        ({"threshold": 0.3}, "needs a `positive_class`"),
        ({"threshold": float("nan"), "positive_class": "yes"}, "threshold"),
        ({"threshold": 0.3, "positive_class": "yes", "class_weight": "balanced"}, "give one"),
        ({"class_weight": {"yes": 0}}, "class_weight"),
        ({"group_column": "plan", "time_column": "joined"}, "not by both"),
        ({"cv_folds": 1}, "cv_folds"),
        ({"seed": -1}, "seed"),
        ({"folds": 3}, "folds"),
    ],
)
def test_a_spec_that_makes_no_sense_is_refused_with_its_cause(options, cause):
    with pytest.raises(ValidationError, match=cause):
        TrainingSpec(target="churn", **options)
    with pytest.raises(TrainingError, match=cause):
        train(customers(20), {"target": "churn", **options})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": "churned"}, "nearest name is 'churn'"),
        ({"columns": ["spent"]}, "'spent'"),
        ({"positive_class": "maybe"}, "'maybe', which is not a class.*'no', 'yes'"),
        ({"class_weight": {"maybe": 2}}, "`class_weight` names 'maybe'"),
        ({"group_column": "shop"}, "group_column.*'shop'"),
        ({"group_column": "churn"}, "cannot also be"),
        ({"target": "plan", "algorithm": "walsh_mlp", "bias_variance": True}, "two classes"),
        ({"time_column": "plan"}, "neither dates nor numbers"),
        ({"time_column": "noise"}, "is empty in"),
    ],
)
def test_the_profile_alone_shows_that_a_spec_does_not_fit_the_table(options, cause):
    profile = Table.from_frame(customers()).profile
    with pytest.raises(TrainingError, match=cause):
        check_spec(profile, TrainingSpec(**{"target": "churn", **options}))


def test_parameters_that_were_not_given_stay_with_the_preset():
    spec = TrainingSpec(target="y", algorithm="walsh_mlp", preset="paper", params={"n_hidden": 4})
    assert TrainingSpec.model_validate_json(spec.model_dump_json()).params == {"n_hidden": 4}
    declared = TrainingSpec.model_json_schema()["$defs"]
    for name in ("WaggedSettings", "WalshSettings"):
        assert "n_members" in declared[name]["properties"]
        assert not any("default" in field for field in declared[name]["properties"].values())
