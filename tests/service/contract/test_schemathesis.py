"""Generated requests, valid and not, get no 500 and no reply that differs from openapi.json."""

import json
import subprocess
import sys

import pytest

from tests.environments import ROOT
from tests.service.churn import churn_csv, upload_model
from tests.service.harness import environment
from tests.service.late_labels import recording_alias

pytestmark = pytest.mark.integration

KEY = "a-key-for-the-contract-test"
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]


def stock(server, folder):
    """Fill the server, and write down what `hooks` may name: by parameter, or by operation."""
    client = server.client
    dataset, editable, spare_dataset = (server.upload(churn_csv(60)) for _ in range(3))
    wagged = server.train(dataset, "churn", params={"n_members": 8}, cv_folds=2)
    walsh = server.train(dataset, "churn", "walsh_mlp", params={"n_members": 8}, cv_folds=2)
    scoring = client.post(f"/v1/models/{wagged}/score", json={"dataset_id": dataset["id"]}).json()
    failing = server.submit(dataset, "churn", time_limit_seconds=1e-6)
    spare_job = server.submit(dataset, "churn")
    client.post(f"/v1/jobs/{spare_job['id']}/cancel").raise_for_status()
    assert [server.finish(job)["status"] for job in (scoring, failing)] == ["succeeded", "failed"]
    for alias in ("production", "staging", "spare"):
        for model in (walsh, wagged):
            client.put(f"/v1/aliases/{alias}", json={"model_id": model}).raise_for_status()
    recorded = recording_alias(server, wagged)
    model_file = client.get(f"/v1/models/{wagged}/file").content

    jobs = [job["id"] for job in client.get("/v1/jobs?kind=all").json()["items"]]
    jobs = [scoring["id"], *(job for job in jobs if job not in (scoring["id"], spare_job["id"]))]
    real = {
        "dataset_id": [dataset["id"]],
        "job_id": jobs,
        "ref": [wagged, walsh, "production"],
        "name": ["staging"],
        "version": [wagged],
        "update_dataset": [editable["id"]],
        "delete_dataset": [spare_dataset["id"]],
        "delete_job": [spare_job["id"]],
        "delete_model": [upload_model(server, model_file), "production"],
        "delete_alias": ["spare"],
        "join_outcomes": [recorded],
        "kept": [
            dataset["id"],
            editable["id"],
            *jobs,
            wagged,
            walsh,
            "production",
            "staging",
            recorded,
        ],
    }
    (folder / "real.json").write_text(json.dumps(real))
    (folder / "model").write_bytes(model_file)


@pytest.mark.timeout(1800)
def test_no_server_error_and_no_undeclared_reply(start_server, start_worker, tmp_path):
    server = start_server(worker=False, api_key=KEY, max_queued_jobs=10_000)
    worker = start_worker()
    stock(server, tmp_path)
    worker.stop()  # Generated jobs are checked and queued. Some would train for hours.

    variables = {
        "SCHEMATHESIS_HOOKS": "tests.service.contract.hooks",
        "CONTRACT_FOLDER": str(tmp_path),
        "PYTHONPATH": str(ROOT),
        "NO_PROXY": "*",
    }
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", ROOT / "openapi.json"),
            *("--url", server.url, "--header", f"Authorization: Bearer {KEY}"),
            *("--checks", ",".join(CHECKS), "--phases", "examples,coverage,fuzzing"),
            *("--seed", "0", "--max-examples", "25", "--generation-database", "none"),
            *("--request-timeout", "240", "--suppress-health-check", "all"),
            *("--no-shrink", "--continue-on-failure", "--no-color"),
        ],
        cwd=tmp_path,
        env=environment(extra=variables),
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout + run.stderr
    assert "Unexpected error" not in server.log
    replies = [line.split() for line in (tmp_path / "replies").read_text().splitlines()]
    paths = json.loads((ROOT / "openapi.json").read_text())["paths"]
    operations = {call["operationId"] for calls in paths.values() for call in calls.values()}
    assert operations - {name for name, status in replies if status < "300"} == set()
