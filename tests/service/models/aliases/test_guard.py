import re
from itertools import combinations, cycle
from uuid import uuid4

import pytest

import wagwalsh
from tests.service.churn import churn_csv, upload_model
from tests.service.cli.terminal import Cli
from tests.service.harness import problem
from tests.service.tables import QUICK

pytestmark = pytest.mark.filterwarnings("ignore::wagwalsh.TrainingWarning")

CSV = churn_csv(60)
NARROW = {"columns": ["age", "plan", "floor"]}
YES = {"positive_class": "yes", "threshold": 0.3}
WEIGHTS = {"class_weight": {"yes": 3}}
NUMBERED_FLOORS = {"csv": CSV.replace("roof", "4.5")}
# Its model scores text in that column as missing, where the one above answers 422.
ONE_STRAY_FLOOR = {"csv": churn_csv(400).replace("roof", "attic", 1).replace("roof", "4.5")}


def with_add_ons(separator):
    """The table, with choices in place of its plans."""
    picks = cycle(combinations(["tv", "web", "phone", "radio", "cloud", "games"], 3))
    return {"csv": re.sub("basic|plus|pro", lambda _: separator.join(next(picks)), CSV)}


def with_readings(*lengths):
    """The table, with lists of numbers in place of its plans."""
    lists = (" ".join([f"{n}.5"] * length) for n, length in enumerate(cycle(lengths)))
    return {"csv": re.sub("basic|plus|pro", lambda _: f"[{next(lists)}]", CSV)}


@pytest.fixture
def model(server, tmp_path):
    """Trains in this process, which is quicker than a job, and uploads the file."""

    def make(csv=CSV, **spec):
        (tmp_path / "table.csv").write_text(csv)
        trained = wagwalsh.train(tmp_path / "table.csv", QUICK | spec | {"target": "churn"}).model
        trained.save(tmp_path / "model")
        return upload_model(server, (tmp_path / "model").read_bytes())

    return make


@pytest.fixture
def alias():
    return f"/v1/aliases/guarded-{uuid4().hex[:8]}"


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (NARROW, {}, "does not: 'income', 'joined'."),
        ({}, NUMBERED_FLOORS, "'floor' is numeric, not categorical, so it refuses cells such as"),
        ({}, ONE_STRAY_FLOOR, "'floor' is numeric, not categorical"),
        (with_add_ons(";"), {}, "'plan' is categorical, not text (choices), so it refuses"),
        (with_add_ons(";"), with_add_ons("|"), "'plan' with '|', not ';'"),
        (with_readings(4), {}, "'plan' is categorical, not text (numbers), so it refuses"),
        (with_readings(4), with_readings(6), "only lists of 6 numbers as 'plan'"),
        (with_readings(4, 6), with_readings(6), "only lists of 6 numbers as 'plan'"),
        ({}, {"csv": CSV.replace(",yes", ",left")}, "it adds 'left' and lacks 'yes'"),
        (YES, {}, "is the likeliest class, not a threshold of 0.3 for 'yes'"),
        (YES, WEIGHTS, "is class weights, not a threshold"),
        (WEIGHTS, YES, "for 'yes', not class weights"),
        (YES, YES | {"positive_class": "no"}, "for 'no', not a threshold of 0.3 for 'yes'"),
    ],
)
def test_move_that_would_break_callers_needs_force(client, alias, model, old, new, said):
    old, new = model(**old), model(**new)
    client.put(alias, json={"model_id": old}).raise_for_status()

    assert said in problem(client.put(alias, json={"model_id": new}), 409)
    assert client.get(alias).json()["model_id"] == old

    client.put(alias, json={"model_id": new, "force": True}).raise_for_status()
    move, _ = client.get(f"{alias}/history").json()["items"]
    assert move["forced"]
    assert "Forced" in move["note"]
    assert said in move["differences"][0]
    assert client.post(f"{alias}/rollback").json()["model_id"] == old


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, NARROW),
        ({}, {"csv": CSV.replace("income", "Income")}),
        (NUMBERED_FLOORS, {}),
        (with_readings(4), with_readings(4)),
        (with_readings(4), with_readings(4, 6)),
        ({}, YES),
        (YES, YES | {"threshold": 0.6}),
    ],
)
def test_harmless_move_is_not_forced_and_keeps_its_note(client, alias, model, old, new):
    client.put(alias, json={"model_id": model(**old)}).raise_for_status()
    client.put(alias, json={"model_id": model(**new), "note": "why\0"}).raise_for_status()
    client.post(f"{alias}/rollback", json={"note": "worse"}).raise_for_status()

    history = client.get(f"{alias}/history").json()["items"]
    assert [move["note"] for move in history] == ["worse", "why\0", None]
    assert not any(move["forced"] or move["differences"] for move in history)


def test_alias_is_still_guarded_and_can_leave_a_damaged_model(server, start_server, alias, model):
    old = model(**YES)
    server.client.put(alias, json={"model_id": old}).raise_for_status()
    (server.data_dir / "files" / "models" / f"{old}.safetensors").write_bytes(b"damaged")
    replica = start_server(worker=False, data_dir=server.data_dir).client

    assert "threshold" in problem(replica.put(alias, json={"model_id": model()}), 409)
    assert replica.put(alias, json={"model_id": model(**YES)}).is_success
    server.client.delete(f"/v1/models/{old}").raise_for_status()


@pytest.mark.integration
def test_command_that_meets_the_guard_keeps_its_model_and_says_how_to_force(
    server, model, tmp_path
):
    cli = Cli(server.url, tmp_path)
    cli("aliases", "set", "by-command", model(**YES))
    model()

    refusal = cli.error(5, "models", "upload", "model", "--alias", "by-command")
    cli(*refusal.rpartition(": wagwalsh ")[2].split(), "--note", "no more calls")

    history = cli("aliases", "history", "by-command").stdout
    assert "no more calls Its decision rule is the likeliest class" in history
    assert "need --alias" in cli.error(2, "models", "upload", "model", "--force")
