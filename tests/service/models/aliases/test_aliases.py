import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from threading import Event
from uuid import uuid4

import pytest

from tests.service.churn import ask, upload_model
from tests.service.harness import problem, wait_until


@pytest.fixture
def name():
    return f"alias-{uuid4().hex[:8]}"


def point(client, name, model):
    return client.put(f"/v1/aliases/{name}", json={"model_id": model})


def roll_back(client, name, **options):
    return client.post(f"/v1/aliases/{name}/rollback", **options)


def answering(client, name):
    return ask(client, name).raise_for_status().json()["model_id"]


def test_alias_stands_for_its_model_from_the_next_request_on(client, name, wagged, walsh):
    for model in (wagged, walsh, wagged):
        alias = point(client, name, model).json()

        assert (alias["name"], alias["model_id"]) == (name, model)
        assert answering(client, name) == model
        assert client.get(f"/v1/aliases/{name}").json() == alias
        assert name in client.get(f"/v1/models/{name}").json()["aliases"]
    assert client.get("/v1/aliases").json()["items"][0] == alias


def test_alias_can_be_promoted_from_another(client, name, wagged, walsh):
    point(client, f"{name}.staging", walsh)
    point(client, name, f"{name}.staging")
    point(client, f"{name}.staging", wagged)
    assert answering(client, name) == walsh


def test_each_rollback_undoes_one_more_move(server, client, name, wagged, walsh, model_file):
    third = upload_model(server, model_file)
    for model in (wagged, walsh, walsh, third):
        point(client, name, model)

    for expected in (walsh, wagged):
        assert roll_back(client, name).json()["model_id"] == expected
        assert answering(client, name) == expected
    assert "no earlier model" in problem(roll_back(client, name), 409)

    history = client.get(f"/v1/aliases/{name}/history").json()["items"]
    assert [(move["action"], move["previous_model_id"], move["model_id"]) for move in history] == [
        ("rollback", walsh, wagged),
        ("rollback", third, walsh),
        ("set", walsh, third),
        ("set", wagged, walsh),
        ("set", None, wagged),
    ]


def test_retried_rollback_goes_back_once(client, name, wagged, walsh):
    for model in (wagged, walsh, wagged):
        point(client, name, model)
    for _ in range(2):
        reply = roll_back(client, name, headers={"Idempotency-Key": "undo"})
        assert reply.json()["model_id"] == walsh


def test_named_model_cannot_be_deleted_nor_a_deleted_one_rolled_back_to(
    server, client, name, wagged, model_file
):
    old = upload_model(server, model_file)
    point(client, name, old)
    for ref in (old, name):
        assert repr(name) in problem(client.delete(f"/v1/models/{ref}"), 409)

    point(client, name, wagged)
    assert client.delete(f"/v1/models/{old}").status_code == 204

    assert old in problem(roll_back(client, name), 409)
    assert answering(client, name) == wagged


def test_alias_never_moves_to_a_damaged_model_though_this_replica_holds_it(
    server, client, name, wagged, model_file
):
    old = upload_model(server, model_file)
    for model in (old, wagged):
        point(client, name, model)
    path = server.data_dir / "files" / "models" / f"{old}.safetensors"
    path.write_bytes(model_file[:-1])

    for reply in (roll_back(client, name), point(client, name, old)):
        assert f"model {old} is damaged" in problem(reply, 410)
    assert answering(client, name) == wagged

    path.write_bytes(model_file)
    assert roll_back(client, name).json()["model_id"] == old


def test_rollbacks_at_the_same_moment_each_go_back_one(server, client, name, model_file):
    models = [upload_model(server, model_file) for _ in range(4)]
    for model in models:
        point(client, name, model)
    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(lambda _: roll_back(client, name), range(3)))
    assert {reply.json()["model_id"] for reply in replies} == set(models[:3])


def test_deleted_alias_leaves_its_model_and_no_history(client, name, wagged):
    point(client, name, wagged)
    answering(client, name)

    assert client.delete(f"/v1/aliases/{name}").status_code == 204

    path = f"/v1/aliases/{name}"
    for reply in (
        ask(client, name),
        client.get(path),
        client.delete(path),
        roll_back(client, name),
    ):
        assert name in problem(reply, 404)
    point(client, name, wagged)
    assert client.get(f"{path}/history").json()["total"] == 1


@pytest.mark.parametrize(
    "bad", [f"mdl_{'0' * 24}", f"JOB_{'a' * 24}", "a b", "-a", "a%0A", "a" * 65]
)
def test_name_is_plain_and_never_like_an_id(client, wagged, bad):
    assert "cannot be an alias" in problem(point(client, bad, wagged), 422)


def test_alias_needs_a_model(client, name):
    assert "'nothing'" in problem(point(client, name, "nothing"), 404)
    assert "model_id" in problem(client.put(f"/v1/aliases/{name}", json={}), 422)


def test_other_replica_follows_within_a_second_and_fails_no_request(
    server, client, start_server, name, model_file
):
    replica = start_server(worker=False, data_dir=server.data_dir).client
    models = [upload_model(server, model_file) for _ in range(5)]
    point(client, name, models[0])
    done, seen = Event(), []

    def keep_asking():
        while not done.wait(0.005):
            seen.append(answering(replica, name))

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(keep_asking) for _ in range(2)]
        try:
            wait_until(lambda: seen)
            for old, new in pairwise(models):
                point(client, name, new)
                client.delete(f"/v1/models/{old}").raise_for_status()
            time.sleep(1)
            assert answering(replica, name) == models[-1]
            assert ask(replica, models[0]).status_code == 404
        finally:
            done.set()
    for caller in callers:
        caller.result()


@pytest.mark.integration
def test_replica_that_knows_the_name_but_lacks_the_deleted_model_takes_the_new_one(
    server, client, start_server, name, wagged, model_file
):
    replica = start_server(worker=False, data_dir=server.data_dir, model_cache_bytes=0).client
    old = upload_model(server, model_file)
    point(client, name, old)
    assert answering(replica, name) == old
    answering(replica, wagged)  # which takes the cache's one place

    point(client, name, wagged)
    client.delete(f"/v1/models/{old}").raise_for_status()

    assert answering(replica, name) == wagged
