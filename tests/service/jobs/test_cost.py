"""The limit on a job's work, and what a job says of the wait."""

import re

import pytest

from tests.service.cli.terminal import Cli
from tests.service.harness import problem, wait_until
from tests.service.tables import ENDLESS, QUICK, parcels
from wagwalsh.training.spec import TrainingSpec
from wagwalsh_service.jobs.cost import Shape, check_work
from wagwalsh_service.settings import Settings

LIMIT = Settings.model_fields["max_job_work"].default
WAGGED, WALSH = {"algorithm": "wagged_slp"}, {"algorithm": "walsh_mlp"}
WIDEST_SWEEP = {"n_hidden": [*range(503, 513)], "epochs": [*range(81, 101)]}


@pytest.mark.parametrize(
    ("spec", "field"),
    [
        (WAGGED | {"params": {"n_members": 50, "max_epochs": 10**6}}, "params.max_epochs"),
        (WALSH | {"params": {"n_members": 100}, "sweep": WIDEST_SWEEP}, "sweep"),
    ],
)
def test_too_much_work_is_refused_with_the_option_to_lower(client, wine, spec, field):
    body = {"dataset_id": wine["id"], "target": "target", "cv_folds": 20, **spec}
    reply = client.post("/v1/jobs", json=body)
    assert "WAGWALSH_MAX_JOB_WORK" in problem(reply, 413)
    assert [error["field"] for error in reply.json()["errors"]] == [field]


@pytest.mark.parametrize("spec", [WAGGED, WALSH, WALSH | {"sweep": {}, "bias_variance": True}])
def test_the_papers_settings_are_well_within_the_limit(spec):
    paper = TrainingSpec(target="y", preset="paper", cv_folds=10, **spec)
    assert check_work(paper, Shape(4000, 30, 2), LIMIT / 3) is None


@pytest.mark.parametrize("shape", [Shape(250_000_000, 1, 2), Shape(100_000, 5000, 200)])
@pytest.mark.parametrize("spec", [{}, WAGGED, WALSH])
def test_a_default_job_is_allowed_on_any_table(shape, spec):
    assert check_work(TrainingSpec(target="y", cv_folds=20, **spec), shape, 1) is None


def test_retraining_is_held_to_the_limit(server, start_server):
    dataset = server.upload(parcels())
    model = server.train(dataset, **QUICK | {"params": {"n_members": 64, "max_epochs": 3000}})
    strict = start_server(data_dir=server.data_dir, worker=False, max_job_work=1)
    reply = strict.client.post(f"/v1/models/{model}/retrain", json={"dataset_ids": [dataset["id"]]})
    assert "keeps the model's options" in problem(reply, 413)


def test_a_running_job_has_time_left_and_a_queued_one_a_place(server, client, tmp_path):
    dataset = server.upload(parcels())
    long = ENDLESS | {"cv_folds": 2}
    jobs = running, waiting = [server.submit(dataset, **long) for _ in range(2)]
    try:
        assert wait_until(lambda: server.job(running)["progress"]["seconds_left"]) > 0
        assert server.job(running)["progress"]["queue_position"] is None
        assert server.job(waiting)["progress"]["queue_position"] == 1
        listed = Cli(server.url, tmp_path)("jobs", "list").stdout
        assert "queued (next in line)" in listed
        assert re.search(r"running \(\d+%, about \d+ \w+ left\)", listed)
    finally:
        ended = [client.post(f"/v1/jobs/{job['id']}/cancel").json() for job in reversed(jobs)]
    for job in ended:
        assert job["progress"]["seconds_left"] is job["progress"]["queue_position"] is None
