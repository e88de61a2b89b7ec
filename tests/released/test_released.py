"""What each release stored still opens, whole, and gives the answers that it gave then."""

import csv
import gzip
import io
import json
import shutil
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest

import wagwalsh
from tests.core.model.test_effects import assert_curves_add_up
from tests.onnx_runs import Exported
from tests.service.harness import Server, problem

RELEASES = sorted(Path(__file__).parent.glob("v*"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    answers = json.loads(gzip.decompress((request.param / "answers.json.gz").read_bytes()))
    return SimpleNamespace(data=request.param / "data", **answers)


@pytest.fixture(scope="module")
def upgraded(release, tmp_path_factory):
    """Today's server on a copy of the release's data folder. It has no worker to add to it."""
    copy = shutil.copytree(release.data, tmp_path_factory.mktemp("upgraded") / "data")
    with closing(Server(copy, worker=False)) as server:
        yield server.start()


def assert_holds(now, then, place):
    """`now` has all that `then` had, and may have more fields. Sums differ a little by CPU."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{place} lacks {key}"
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-4, abs=1e-5), place
    else:
        assert now == then, place


def by_column(answers):
    """Contributions that are nearly equal may swap places."""
    for answer in answers:
        columns = sorted(answer["contributions"]["columns"], key=lambda entry: entry["column"])
        yield answer | {"contributions": answer["contributions"] | {"columns": columns}}


def assert_predicts_as_then(answers, release, model):
    assert_holds([*by_column(answers)], [*by_column(release.predictions[model])], model)


def test_a_model_file_predicts_as_it_did(release):
    for model in release.models.values():
        loaded = wagwalsh.load(release.data / "files" / "models" / f"{model}.safetensors")
        answers = loaded.predict(release.rows, include=release.include)
        assert_predicts_as_then(answers, release, model)


def test_a_model_file_scores_a_frame_with_labels_typed_by_their_spelling(release):
    for model in release.models.values():
        loaded = wagwalsh.load(release.data / "files" / "models" / f"{model}.safetensors")
        frame = pl.DataFrame([loaded.schema.example()])
        [label] = loaded.predict_frame(frame)["prediction"]
        spelled = loaded.predict(frame)[0]["label"]
        assert label == (int(spelled) if spelled.isdigit() else spelled)


def test_a_wagged_models_effect_curves_add_up(release):
    for name in ("default-churn", "default-tier", "paper-churn", "paper-tier"):
        model = release.models[f"wagged-{name}"]
        loaded = wagwalsh.load(release.data / "files" / "models" / f"{model}.safetensors")
        assert_curves_add_up(loaded, release.rows[:3])  # The last is outside training's range.


def test_a_model_file_can_be_saved_again(release, tmp_path):
    for model in release.models.values():
        old = wagwalsh.load(release.data / "files" / "models" / f"{model}.safetensors")
        old.save(tmp_path / model)
        new = wagwalsh.load(tmp_path / model)
        assert (new.info, new.schema) == (old.info, old.schema)
        assert_predicts_as_then(new.predict(release.rows, include=release.include), release, model)


def test_every_stored_thing_reads_as_it_did(release, upgraded):
    for path, then in release.replies.items():
        reply = upgraded.client.get(f"/v1/{path}").raise_for_status()
        assert_holds(reply.text if isinstance(then, str) else reply.json(), then, path)


def test_a_stored_model_is_served_and_exported(release, upgraded):
    frame = pl.DataFrame(release.rows).with_columns(pl.col("joined").str.to_date())
    body = {"rows": release.rows, "include": release.include}
    for model in release.models.values():
        reply = upgraded.client.post(f"/v1/models/{model}/predict", json=body).raise_for_status()
        assert_predicts_as_then(reply.json()["predictions"], release, model)
        exported = upgraded.client.get(f"/v1/models/{model}/onnx").raise_for_status()
        Exported(exported.content).check(frame, release.predictions[model])


def test_a_model_of_format_1_refuses_intervals(release, upgraded):
    body = {"rows": release.rows, "include": ["interval"]}
    for model in release.models.values():
        reply = upgraded.client.post(f"/v1/models/{model}/predict", json=body)
        assert "Train it again" in problem(reply, 422)
        assert upgraded.client.get(f"/v1/models/{model}/walsh").json()["weighting"] is None


def test_a_model_of_format_1_has_no_reference_for_drift(release, upgraded):
    for model in release.models.values():
        upgraded.client.post(f"/v1/models/{model}/predict", json={"rows": release.rows})
        drift = upgraded.client.get(f"/v1/models/{model}/drift").raise_for_status().json()
        assert (drift["status"], drift["columns"]) == ("no_reference", [])
        assert drift["n_rows"] >= len(release.rows)


def test_work_goes_on_after_an_upgrade(release, tmp_path):
    with closing(Server(shutil.copytree(release.data, tmp_path / "data"))) as server:
        client = server.start().client
        job = server.finish(release.queued_job)
        assert job["status"] == "succeeded", job
        assert client.get(f"/v1/models/{job['model_id']}").json()["metrics"]["accuracy"] > 0.7

        # Servers are upgraded first, and the release's workers refuse options that they lack.
        again = server.submit({"id": job["dataset_id"]}, **job["spec"])
        assert again["spec"] == job["spec"]

        # Scoring reads every cell of the stored table.
        scoring = client.post("/v1/models/churn/score", json={"dataset_id": job["dataset_id"]})
        scored = client.get(f"/v1/jobs/{server.finish(scoring.json())['id']}/result").text
        (then,) = (text for path, text in release.replies.items() if path.endswith("/result"))
        assert_holds(scored_rows(scored), scored_rows(then), "scored")

        changed = client.patch(f"/v1/datasets/{job['dataset_id']}", json={"kinds": {"age": "id"}})
        assert changed.raise_for_status().json()["columns"][1]["kind"] == "id"
        rolled_back = client.post("/v1/aliases/churn/rollback").raise_for_status()
        assert rolled_back.json()["model_id"] == release.models["wagged-default-churn"]


def scored_rows(text):
    numbers = ("confidence", "probability_")
    return [
        {name: float(cell) if name.startswith(numbers) else cell for name, cell in row.items()}
        for row in csv.DictReader(io.StringIO(text))
    ]


def test_a_stored_model_takes_a_new_threshold(release, upgraded):
    for model in release.models.values():
        old = upgraded.client.get(f"/v1/models/{model}").json()
        body = {"positive_class": old["classes"][0], "top_share": 0.25}
        new = upgraded.client.post(f"/v1/models/{model}/decision", json=body).json()
        upgraded.client.delete(f"/v1/models/{new['id']}").raise_for_status()
        assert 0 < sum(row[0] for row in new["metrics"]["confusion_matrix"]) <= 75 or any(
            warning["code"] == "top_share_missed" for warning in new["warnings"]
        )
        assert new["metrics"]["log_loss"] == pytest.approx(old["metrics"]["log_loss"])
        assert "estimated_standard_errors" not in str(new["warnings"])


@pytest.mark.integration
def test_a_stored_model_is_retrained_with_or_without_its_job(release, tmp_path):
    with closing(Server(shutil.copytree(release.data, tmp_path / "data"))) as server:
        client = server.start().client
        for model in release.models.values():
            old = client.get(f"/v1/models/{model}").json()
            client.put(f"/v1/aliases/of-{model}", json={"model_id": model}).raise_for_status()
            for has_job in (True, False):
                body = {"dataset_ids": [old["dataset_id"]]}
                job = client.post(f"/v1/models/{model}/retrain", json=body).raise_for_status()
                new = client.get(f"/v1/models/{server.finish(job.json())['model_id']}").json()
                assert (new["features"], new["decision"]) == (old["features"], old["decision"])
                moved = client.put(f"/v1/aliases/of-{model}", json={"model_id": new["id"]})
                assert moved.is_success, moved.text
                if has_job:
                    client.delete(f"/v1/jobs/{old['job_id']}").raise_for_status()
