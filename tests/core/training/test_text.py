from functools import cache

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tests.core.training.samples import ALGORITHMS, accuracy, customers, labelled, quickly, warned
from tests.onnx_runs import Exported
from wagwalsh import Table, TableEncoder, WagwalshError, score_table, to_onnx
from wagwalsh.features.words_fit import Corpus
from wagwalsh.model.loading import loads
from wagwalsh.model.views import weights_view
from wagwalsh.training import text_choice
from wagwalsh.training.prepare import prepare

LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRIPTS = {
    "latin": (LATIN, " ", "refund", "thanks"),
    "cyrillic": ("абвгдежзиклмнопрстуф", " ", "ЖАЛОБА", "спасибо"),
    "devanagari": ("कखगचजटडतदनपबमरलसािीुे", " ", "वापसी", "धन्यवाद"),
    "han": ("的一是不了人我在有他这中大来上国个到说们", "", "退款", "谢谢"),
    "thai": ("กขคงจชดตทนบปผพมยรลวสหอะาิี", "", "คืนเงิน", "ขอบคุณ"),
}


def sentences(cues, letters=LATIN, space=" ", seed=0):
    """Each has its cue somewhere among eight words that mean nothing."""
    words = ["".join(word) for word in np.random.default_rng(9).choice([*letters], (300, 4))]
    rng = np.random.default_rng(seed)
    return [space.join(rng.permutation([cue, *rng.choice(words, 8)])) for cue in cues]


def messages(script="latin", n_rows=400, seed=0, **options):
    letters, space, yes, no = SCRIPTS[script]
    labels = np.random.default_rng(seed).random(n_rows) < 0.5
    text = sentences(np.where(labels, yes, no), letters, space, seed)
    return labelled(labels, text=text, **options)


@cache
def trained(algorithm="wagged_slp"):
    frame = messages().with_columns(text=pl.col("text") + pl.Series([" zqxjvwk"] * 4 + [""] * 396))
    return loads(quickly(frame, algorithm, cv_folds=2).model.to_bytes())


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_table_of_messages_alone_trains_in_any_script(script):
    model = quickly(messages(script).drop("noise"), cv_folds=2).model
    assert accuracy(model, messages(script, seed=1, flipped=0), strict=True) > 0.93


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_words_count_under_their_columns_name_through_every_way_in(algorithm, tmp_path):
    model, new = trained(algorithm), messages(n_rows=100, seed=1, flipped=0)
    assert accuracy(model, new) > 0.93
    assert model.info.report.importance[0].column == "text"
    answers = model.predict(new.to_dicts(), include=["contributions"])
    assert answers[0]["contributions"]["columns"][0]["column"] == "text"
    score_table(model, Table.from_frame(new), tmp_path)
    assert pl.read_parquet(tmp_path / "scored.parquet")["confidence"].to_list() == pytest.approx(
        [answer["confidence"] for answer in answers], abs=1e-6
    )


def test_a_misspelt_word_counts_by_its_pieces():
    cells = ["REFUNDED", "reffund!", "thankss", "thank"]
    answers = trained().predict([{"text": cell, "noise": 0} for cell in cells])
    assert [answer["label"] for answer in answers] == ["yes", "yes", "no", "no"]


@pytest.mark.parametrize("cell", [None, "", "???", "\ud83d", 42, "refund " * 50_000, "x" * 100_000])
def test_any_cell_gets_an_answer(cell):
    [answer] = trained().predict([{"text": cell, "noise": 0}])
    assert 0.5 <= answer["confidence"] <= 1


def test_texts_of_any_length_score_as_they_did_in_the_fit():
    frame, rng = messages(), np.random.default_rng(0)
    unknown = " ".join("".join(word) for word in rng.choice([*LATIN, "7"], (5000, 9)))
    texts = [*frame["text"], unknown, "Refund refund, reffund 12 refund!"]
    rows = np.arange(len(frame))
    fitted = Corpus.of(texts).fit(rows, (frame["churn"] == "yes").to_numpy() * 1, rows % 5)
    assert fitted.words.scores(texts) == pytest.approx(fitted.by_text, abs=1e-5)


def test_the_heaviest_words_are_shown_with_their_direction():
    heaviest = {entry.word: entry.weights for entry in weights_view(trained()).words[:2]}
    assert heaviest["refund"][0] > 0 > heaviest["thanks"][0]


def test_a_rare_word_is_not_stored():
    stored = trained().to_bytes()
    assert b"refund" in stored
    assert not any(piece in stored for piece in (b"zqxj", b"jvwk"))


def test_a_word_is_rare_if_one_row_or_one_group_has_it_however_often():
    frame = messages().with_columns(writer=pl.int_range(400) // 5)
    own = [" zqxjvwk"] * 5 + [" ".join(f" wkvjxqz{n}" for n in range(9))] + [""] * 394
    frame = frame.with_columns(text=pl.col("text") + pl.Series(own))
    stored = quickly(frame, group_column="writer", cv_folds=2).model.to_bytes()
    assert [word in stored for word in (b"refund", b"zqxj", b"wkvj")] == [True, False, False]


def test_notes_among_stock_phrases_are_not_stored():
    frame = customers()
    for row in range(3):
        frame[row, "plan"] = f"spoke to Zqxjv about plan {row}"
    model = quickly(frame, cv_folds=2).model
    assert b"zqxjv" not in model.to_bytes().lower()
    assert model.schema.columns[1].categories == ["free", "plus", "pro"]


def test_a_note_among_numbers_is_not_stored_and_stays_missing():
    frame = customers().with_columns(pl.col("spend").cast(pl.String))
    frame[3, "spend"] = "ask Dr Zqxjv's nurse"
    result = quickly(frame, cv_folds=2)
    assert "the cell at row 4" in warned(result, "unreadable_cells")[0].message
    assert b"zqxjv" not in result.model.to_bytes().lower()
    [answer] = loads(result.model.to_bytes()).predict(frame[3])
    assert "spend" in [warning["column"] for warning in answer["warnings"]]


def test_onnx_refuses_words_by_the_columns_name():
    with pytest.raises(WagwalshError, match="column 'text' is read word by word"):
        to_onnx(trained())


@pytest.mark.parametrize("says", ["nothing", "often the same", "what another column says"])
def test_text_that_adds_nothing_is_not_asked_of_callers(says):
    frame = customers(500)
    cues = frame["plan"].fill_null("none") if says.startswith("what") else ["note"] * 500
    notes = sentences(cues)
    if says == "often the same":
        notes[::2] = ["no comment"] * 250
    frame = frame.with_columns(notes=pl.Series(notes))
    result = quickly(frame)
    assert "notes" not in result.model.info.features
    assert "notes" in [warning.column for warning in warned(result, "column_left_out")]
    assert result.model.predict(customers(3))
    assert quickly(frame, columns=["spend", "notes"]).model.info.features == ["spend", "notes"]


def test_the_common_values_of_a_long_tail_need_no_words():
    rng = np.random.default_rng(0)
    shops = rng.choice(["north", "south", "east", "west"], 400).astype(object)
    shops[:180] = ["".join(letters) for letters in rng.choice([*LATIN], (180, 6))]
    frame = labelled(np.isin(shops, ["north", "east"]), shop=shops.tolist())
    model = quickly(frame).model
    assert model.info.metrics.accuracy > 0.89
    Exported(to_onnx(model)).check(frame, model.predict(frame, strict=True))


def test_a_rare_text_is_not_the_typical_one():
    tickets = ["1601"] * 6 + [f"ticket {n} of the line" for n in range(594)]
    frame = customers(600).with_columns(ticket=pl.Series(tickets))
    schema = quickly(frame, columns=["spend", "ticket"], cv_folds=2).model.schema
    assert schema.columns[schema.positions["ticket"]].categories == ["1601"]
    assert schema.example()["ticket"] == "any text"


def test_words_of_noise_do_not_flatter_the_report():
    frame = labelled(np.arange(300) % 2 == 0, text=sentences(["note"] * 300)).drop("noise")
    result = quickly(frame)
    assert result.model.info.metrics.log_loss > 0.68
    assert warned(result, "no_better_than_baseline")


def test_many_classes_each_get_a_score():
    topics = np.random.default_rng(0).choice(["billing", "delivery", "password", "cancel"], 400)
    model = quickly(pl.DataFrame({"text": sentences(topics), "churn": topics}), cv_folds=2).model
    assert model.predict([{"text": "my password is lost"}])[0]["label"] == "password"
    view = weights_view(model)
    weights = next(entry.weights for entry in view.words if entry.word == "cancel")
    assert view.classes[np.argmax(weights)] == "cancel"


def test_the_encoder_scores_text_when_it_has_labels():
    frame, new = messages(), messages(seed=1, flipped=0)
    pipeline = make_pipeline(TableEncoder(), LogisticRegression())
    pipeline.fit(frame.drop("churn"), frame["churn"])
    assert pipeline.score(new.drop("churn"), new["churn"]) > 0.93
    assert TableEncoder().fit(frame.drop("churn")).schema_.names == ["noise"]


def test_words_are_learnt_from_a_single_group():
    frame = messages().with_columns(site=pl.int_range(400) % 2)
    assert quickly(frame, group_column="site").model.info.metrics.accuracy > 0.88


def test_a_large_table_reads_only_the_texts_that_say_something(monkeypatch):
    monkeypatch.setattr(text_choice, "SAMPLE_ROWS", 150)
    frame = messages().with_columns(name=pl.Series(sentences(["Mx"] * 400, seed=5)))
    assert list(prepare(Table.from_frame(frame), "churn").texts) == ["text"]
