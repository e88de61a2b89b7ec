import numpy as np
import polars as pl
import pytest

from tests.core.training.samples import QUICK, customers, quickly, warned
from tests.service.tickets import tickets_csv, visits_csv
from wagwalsh import ReadOptions, TrainingError, read_table, retrain, train

pytestmark = pytest.mark.filterwarnings("ignore::wagwalsh.TrainingWarning")

SPEC = {"algorithm": "wagged_slp", "params": QUICK["wagged_slp"], "cv_folds": 2}
FIRST = customers(150)
SECOND = customers(150, seed=1).with_columns(ticket="U" + pl.col("ticket"))


def german(frame):
    return frame.with_columns(
        pl.col("spend", "noise").cast(pl.String).str.replace(r"\.", ",").fill_null("-999"),
        pl.col("joined").dt.strftime("%d/%m/%Y"),
    )


def american(frame):
    return frame.with_columns(
        pl.col("joined").dt.strftime("%m/%d/%Y"),
        pl.col("plan").str.to_uppercase().fill_null("n/a"),
        churn=(pl.col("churn") == "yes").cast(int),
        extra=pl.col("churn"),
    )[:, ::-1].rename({"spend": " Spend", "churn": "CHURN"})


@pytest.fixture
def saved(tmp_path):
    def save(frame, **options):
        path = tmp_path / f"{len([*tmp_path.iterdir()])}.csv"
        path.write_text(frame if isinstance(frame, str) else frame.write_csv())
        return read_table(path, ReadOptions(**options))

    return save


@pytest.fixture(scope="module")
def model():
    return quickly(FIRST, cv_folds=2).model


def assert_same_fit(one, other):
    assert one.info.metrics == other.info.metrics
    arrays = other.arrays()
    assert all(np.array_equal(a, arrays[name], equal_nan=True) for name, a in one.arrays().items())


@pytest.mark.parametrize(
    ("csv", "spec"),
    [
        (tickets_csv(), {"target": "urgent"}),
        (visits_csv(), {"target": "left"}),
        (german(FIRST).write_csv(), {"target": "churn", "time_column": "joined", "seed": 3}),
        (FIRST.write_csv(), {"target": "churn", "weight_column": "spend", "group_column": "plan"}),
        (FIRST.write_csv(), {"target": "churn", "columns": ["spend", "ticket"]}),
    ],
    ids=["compound cells", "subjects", "time", "weights and groups", "columns"],
)
def test_its_own_table_gives_the_same_model(saved, csv, spec):
    table = saved(csv, missing=["-999"])
    trained = train(table, SPEC | spec)

    again = retrain(trained.model, [table])

    assert_same_fit(again.model, trained.model)
    assert again.model.schema == trained.model.schema
    assert again.model.info.report == trained.model.info.report
    assert again.held_out.equals(trained.held_out)


def test_tables_saved_in_other_ways_mean_what_they_did_alone(saved):
    first = saved(german(FIRST), missing=["-999"])
    model = train(first, SPEC | {"target": "churn"}).model

    again = retrain(model, [first, saved(american(SECOND))]).model

    assert_same_fit(again, quickly(pl.concat([FIRST, SECOND]), cv_folds=2).model)
    assert again.info.features == model.info.features
    as_before = {"spend": "99,5", "plan": "pro", "noise": -999, "joined": "01/02/2024"}
    plain = {"spend": 99.5, "plan": "pro", "noise": None, "joined": "2024-02-01"}
    assert again.predict([as_before]) == again.predict([plain])


def test_a_table_that_cannot_settle_its_cells_is_read_as_the_model_reads(saved):
    model = train(saved(german(FIRST), missing=["-999"]), SPEC | {"target": "churn"}).model
    early = SECOND.with_columns(pl.date(2025, pl.col("joined").dt.month(), 2).alias("joined"))

    result = retrain(model, [saved(german(early))])

    assert_same_fit(result.model, quickly(early, cv_folds=2).model)
    assert "Table 1 has '-999'" in warned(result, "read_as_missing")[0].message


def test_plain_shares_join_percentages_with_a_decimal_comma(saved):
    shares = (np.arange(150) % 40 + 101) / 1000
    first = FIRST.with_columns(
        rate=pl.Series([f"{100 * s:.1f}%".replace(".", ",") for s in shares])
    )
    model = train(saved(first), SPEC | {"target": "churn"}).model

    again = retrain(model, [saved(SECOND.with_columns(rate=shares))]).model

    assert again.schema.columns[-1].range == pytest.approx((0.101, 0.14))
    with pytest.raises(TrainingError, match=r"'rate'.*lacks the %"):
        retrain(model, [SECOND.with_columns(rate=100 * shares)])


def test_columns_keep_the_models_kinds():
    floors = np.resize(["1", "2", "3", "roof"], 150)
    model = quickly(FIRST.with_columns(floor=floors)).model

    again = retrain(model, [SECOND.with_columns(floor=np.resize([1.0, 2.0, 3.0], 150))]).model

    assert again.schema.columns[-1].categories == ["1", "2", "3"]


def test_durations_and_choices_stack_however_they_are_written():
    minutes, tags = np.arange(150) * 11, np.resize(["a;b", "b", "c;a", "b;c;d", "d;a", "c"], 150)
    spans = [f"{m // 60}:{m % 60:02}:00" for m in minutes]
    first, second = (
        each.with_columns(wait=pl.Series(spans), tags=tags) for each in (FIRST, SECOND)
    )
    other = second.with_columns(pl.col("tags").str.replace_all(";", "|"), wait=minutes * 60)
    model = quickly(first).model

    assert_same_fit(retrain(model, [first, other]).model, quickly(pl.concat([first, second])).model)


def test_identifiers_and_groups_may_be_absent_from_a_table():
    first = FIRST.with_columns(shop=np.arange(150) % 15)
    model = quickly(first, group_column="shop").model

    result = retrain(model, [first, SECOND.drop("ticket")])

    assert result.held_out["ticket"].to_list() == [*FIRST["ticket"], *[None] * 150]
    assert result.held_out["group"].n_unique() == 15 + 150
    assert "Table 2" in warned(result, "missing_groups")[0].message


def test_new_label_is_a_class_with_a_warning(model):
    result = retrain(model, [FIRST, SECOND.with_columns(pl.col("churn").replace("no", "paused"))])
    assert result.model.info.classes == ["no", "paused", "yes"]
    assert "'paused'" in warned(result, "new_class")[0].message


@pytest.mark.parametrize(
    ("table", "said"),
    [
        (SECOND.drop("spend"), "lacks the column 'spend'"),
        (SECOND.drop("churn"), "lacks the column 'churn'"),
        (SECOND.with_columns(spend="plan"), "column 'spend'.*not a plain number|finite number"),
        (SECOND.with_columns(pl.format("{} kg", "spend")), "column 'spend'.*it is in kg"),
        (SECOND.with_columns(joined="spend"), "column 'joined'"),
        (SECOND.with_columns(churn="plan"), "column 'churn'.*none of the classes"),
    ],
)
def test_table_that_does_not_fit_is_refused_by_name(model, table, said):
    with pytest.raises(TrainingError, match=f"^May .*({said})"):
        retrain(model, {"April": FIRST, "May": table})


@pytest.mark.parametrize("tables", [[], "one.csv", FIRST])
def test_tables_come_in_a_list(model, tables):
    with pytest.raises(TrainingError, match="list"):
        retrain(model, tables)
