import subprocess
import sys
import tarfile
from datetime import timedelta
from io import StringIO
from tempfile import NamedTemporaryFile

import pandas as pd
import pytest

import wagwalsh
from tests.service.churn import churn_csv
from tests.service.harness import environment, free_port
from tests.service.tables import QUICK


@pytest.fixture
def frame():
    return pd.read_csv(StringIO(churn_csv(200))).set_index("customer")


def test_a_model_from_launch_to_its_replacement(remote, frame, tmp_path, totals, capsys):
    first = remote.train(frame[:100], target="churn", alias="notebook", progress=True, **QUICK)
    assert first.aliases == ["notebook"]
    assert first.id in str(first)
    assert "%" in capsys.readouterr().err

    remote.record("notebook", "customer", days=7)
    scored = remote.predict_frame("notebook", frame[100:].drop(columns="churn"))
    found = remote.outcomes("notebook", frame[["churn"]], since=first.created_at)
    assert found.n_matched == 100
    for shown in (repr(found), found._repr_html_()):
        assert "Matched 100 of 100 recorded answers, with a table of 200 labels." in shown
        assert f"{found.metrics.accuracy:.1%}" in shown
    assert found.metrics.accuracy == (scored["prediction"] == frame["churn"][100:]).mean()
    assert remote.drift("notebook").model_id == first.id
    assert remote.stop_recording("notebook").record is None

    second = remote.retrain("notebook", {"old": frame[:100], "new": found.dataset_id})
    third = remote.decide(second, "yes", threshold=0.2)
    assert (second.provenance.n_rows, third.decision.threshold) == (200, 0.2)

    before = totals()
    assert len(remote.compare(["notebook", second], frame).models) == 2
    assert remote.drift(second, frame.assign(age=frame["age"] * 100)).status == "drifted"
    assert remote.score(second, frame, tmp_path / "scored.parquet").n_rows == 200
    assert pd.read_parquet(tmp_path / "scored.parquet")["customer"].tolist() == [*frame.index]
    assert totals() == before

    assert remote.set_alias("notebook", second, note="More rows").model_id == second.id
    assert remote.rollback("notebook").model_id == first.id
    assert [move.note for move in remote.history("notebook")] == [None, "More rows", None]
    assert "notebook" in [alias.name for alias in remote.aliases()]
    with pytest.raises(wagwalsh.WagwalshError, match="delete_alias"):
        remote.delete("notebook")
    remote.delete_alias("notebook")
    remote.delete(first)
    assert {first.id, second.id} & {model.id for model in remote.models()} == {second.id}


def test_options_for_reading_apply_and_what_was_skipped_is_a_warning(remote, tmp_path):
    file = tmp_path / "export.csv"
    file.write_text("x,y\n" + "1,a\n2,b\n-999,a\n3,b\n" * 10 + "1,a,extra\n")

    with pytest.raises(wagwalsh.ServerError) as refused:
        remote.train(file, target="y")
    with pytest.warns(wagwalsh.TableWarning, match="42"):
        model = remote.train(file, target="y", ragged="skip", missing=[-999], **QUICK)

    assert "ragged" in refused.value.fields
    assert remote.download_model(model).schema.columns[0].range == (1, 3)


def test_a_refused_job_leaves_nothing(remote, frame, wagged, totals, tmp_path):
    before = totals()
    with pytest.raises(wagwalsh.ServerError, match="'churn'"):
        remote.train(frame, target="chrun")
    with pytest.raises(wagwalsh.JobError, match="age"):
        remote.score(wagged, frame.assign(age=None), tmp_path / "scored.csv", strict=True)
    assert totals() == before
    assert list(tmp_path.iterdir()) == []


def test_a_callback_that_raises_cancels_the_job_and_leaves_nothing(start_server, frame, tmp_path):
    def give_up(stage, done, total):
        if "queued" in stage:
            raise TimeoutError("Too slow.")

    server = start_server(worker=False)
    with wagwalsh.connect(server.url) as remote:
        model = remote.upload_model(wagwalsh.train(frame, "churn", **QUICK).model)
        with pytest.raises(TimeoutError, match=r"^Too slow\.$"):
            remote.score(model, frame, tmp_path / "scored.csv", progress=give_up)
        assert remote.datasets() == []
    assert server.client.get("/v1/jobs?kind=all").json()["total"] == 0


def test_any_file_that_is_open_for_bytes_is_a_table(remote, tmp_path):
    with NamedTemporaryFile(dir=tmp_path, buffering=0) as file:
        file.write(churn_csv(30).encode())
        with tarfile.open(tmp_path / "all.tar", "w") as archive:
            archive.add(file.name, "churn.csv")
        file.seek(0)
        with tarfile.open(tmp_path / "all.tar") as archive:
            stored = [remote.upload(file), remote.upload(archive.extractfile("churn.csv"))]

    assert [dataset.n_rows for dataset in stored] == [30, 30]
    with pytest.raises(wagwalsh.TableError, match="StringIO"):
        remote.upload(StringIO("a,b"))


def test_what_is_stored_shows_itself_briefly(remote, frame):
    dataset = remote.upload(frame.assign(city="<b>Oslo</b>"))
    trained = remote.train(frame, target="churn", **QUICK)
    for number in range(12):
        remote.set_alias(f"brief-{number:02}", trained)

    assert f"Dataset {dataset.id}\nDataFrame.parquet: 200 rows" in repr(dataset)
    assert "&lt;b&gt;Oslo" in dataset._repr_html_()
    [listed] = [repr(model) for model in remote.models() if model.id == trained.id]
    assert listed.startswith(f"<Model {trained.id} ('brief-00', 'brief-01' and 10 more) of")
    assert len(listed) < 200


def test_an_argument_of_the_wrong_kind_is_named(remote, frame, wagged, tmp_path):
    local = remote.download_model(wagged)
    for call, words in [
        (lambda: remote.predict_frame(local, frame), "but got Model.*upload_model"),
        (lambda: remote.drift(frame.assign(id="x"), wagged), r"but got DataFrame\.$"),
        (lambda: remote.compare(remote.model(wagged), frame), "at least two models"),
        (lambda: remote.decide(wagged, "yes", top_share=timedelta(7)), "`top_share`.*timedelta"),
    ]:
        with pytest.raises(wagwalsh.WagwalshError, match=words):
            call()
    with pytest.raises(FileNotFoundError, match=r"absent/scored\.csv"):
        remote.score(wagged, frame, tmp_path / "absent" / "scored.csv")


def test_a_model_that_would_break_its_alias_is_kept_and_named(remote, frame, wagged):
    remote.set_alias("guarded-by-client", wagged)
    other = frame.assign(churn=frame["churn"].map({"yes": "left", "no": "stayed"}))

    with pytest.raises(wagwalsh.ServerError, match=r"mdl_\w+ is stored.*force=True") as refused:
        remote.train(other, target="churn", alias="guarded-by-client", **QUICK)

    assert refused.value.status == 409
    assert remote.model("guarded-by-client").id == wagged


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alias": "my model"}, "cannot be an alias"),
        ({"algoritm": "auto"}, "`algorithm`"),
        ({"cv_folds": 1}, "cv_folds"),
        ({}, "No server answers"),
    ],
)
def test_mistakes_are_found_before_the_upload(frame, options, words):
    remote = wagwalsh.connect(f"127.0.0.1:{free_port()}")
    with remote, pytest.raises(wagwalsh.WagwalshError, match=words):
        remote.train(frame, "churn", **options)


def test_a_frame_is_not_stacked_on_itself(remote, frame, wagged):
    with pytest.raises(wagwalsh.WagwalshError, match="named twice"):
        remote.retrain(wagged, [frame, frame])


def test_a_bad_address_is_quoted_without_its_password():
    with pytest.raises(wagwalsh.WagwalshError, match=r"not '127\.0\.0\.1:port'"):
        wagwalsh.connect("http://me:secret@127.0.0.1:port")


def test_it_loads_neither_the_service_nor_the_training_libraries(server, wagged):
    program = f"""
import sys, wagwalsh
model = wagwalsh.connect().model({wagged!r})
print(model.id, *{{name.partition(".")[0] for name in sys.modules}})
"""
    env = environment({"url": server.url})
    printed = set(
        subprocess.check_output([sys.executable, "-c", program], env=env).decode().split()
    )

    assert {wagged, "httpx"} <= printed
    assert not printed & {"wagwalsh_service", "fastapi", "sqlalchemy", "numba", "sklearn", "polars"}
