import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

from tests.environments import pinned_environment
from tests.service.churn import COLUMNS, ROWS, chances, predictions

pytestmark = pytest.mark.integration


@pytest.fixture(scope="module", params=["named columns", "matrix"])
def case(request, server, client):
    """A model's id or alias, rows for /v1, and the same rows as {name: (cells, NumPy type)}."""
    if request.param == "named columns":
        client.put("/v1/aliases/clients", json={"model_id": request.getfixturevalue("walsh")})
        types = {"age": "int64", "income": "float64"}
        tensors = {name: ([row[name] for row in ROWS], types.get(name, "O")) for name in COLUMNS}
        return "clients", ROWS, tensors
    model = server.train(request.getfixturevalue("wine"))
    features = client.get(f"/v1/models/{model}").json()["features"]
    matrix = load_wine().data[::20].tolist()
    rows = [dict(zip(features, row, strict=True)) for row in matrix]
    return model, rows, {"input-0": (matrix, "float32")}


@pytest.mark.parametrize("program", ["triton_program.py", "kserve_program.py"])
def test_client_works_as_it_comes(server, client, case, program):
    model, rows, tensors = case
    ended = subprocess.run(
        [pinned_environment("inference-clients") / "python", Path(__file__).with_name(program)],
        input=json.dumps({"url": server.url, "model": model, "tensors": tensors}),
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    report, expected = json.loads(ended.stdout), predictions(client, model, rows)

    assert (report["health"], report["unknown_is_ready"]) == ([True] * 3, False)
    assert "a matrix needs the shape" in report["error"]
    if "triton" in program:
        assert (report["server"], report["inputs"]) == ("wagwalsh", list(rows[0]))
    for answer in report["answers"]:
        assert answer["label"] == [prediction["label"] for prediction in expected]
        np.testing.assert_allclose(answer["probabilities"], chances(expected), atol=1e-5)
