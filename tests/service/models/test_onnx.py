import io
import json
import os

import polars as pl
import pytest

from tests.onnx_runs import Exported
from tests.service.churn import churn_csv, predictions, upload_model
from tests.service.harness import problem

# Numbers and categories with gaps, and two classes or three.
TABLES = ["papers/credit.csv", "papers/sick.csv", "wider/penguins.csv", "wider/titanic.csv"]
JOBS = {
    "wagged": {"algorithm": "wagged_slp"},
    "walsh": {"algorithm": "walsh_mlp"},
    "walsh paper": {"algorithm": "walsh_mlp", "preset": "paper", "params": {"n_members": 40}},
}


def check(client, model, frame):
    reply = client.get(f"/v1/models/{model}/onnx")
    assert reply.headers["content-disposition"] == f'attachment; filename="{model}.onnx"'
    Exported(reply.content).check(frame, predictions(client, model, json.loads(frame.write_json())))


@pytest.mark.parametrize("kind", ["wagged", "walsh"])
def test_downloaded_graph_answers_as_the_service_does(client, kind, request):
    frame = pl.read_csv(io.StringIO(churn_csv(200)), try_parse_dates=True, null_values="plus")

    check(client, request.getfixturevalue(kind), frame)


@pytest.mark.integration
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("job", JOBS)
def test_real_tables(server, shared_data, table, job):
    frame = pl.read_csv(shared_data / table, infer_schema=False, null_values=["", "?", "NA"])
    training = frame.sample(min(600, len(frame) * 3 // 4), seed=0)
    dataset = server.upload(training.write_csv())
    # A model that reads words is refused, as other tests show.
    texts = [column["name"] for column in dataset["columns"] if column["kind"] == "text"]

    model = server.train(dataset, frame.columns[-1], cv_folds=2, drop=texts, **JOBS[job])

    assert frame.null_count().sum_horizontal().item()
    check(server.client, model, frame)


@pytest.mark.integration
def test_server_without_the_extra_names_the_install_command(start_server, model_file, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['onnx'] = None")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    server = start_server(worker=False, env={"PYTHONPATH": path})
    model = upload_model(server, model_file)

    assert 'pip install ".[onnx]"' in problem(server.client.get(f"/v1/models/{model}/onnx"), 501)
    assert predictions(server.client, model)
