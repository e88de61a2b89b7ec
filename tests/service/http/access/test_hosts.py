import pytest

from tests.service.harness import problem


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:9", "127.0.0.1:9", "[::1]:9"])
def test_loopback_names_are_the_servers_own(client, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    assert client.get("/v1/models", headers=headers).status_code == 200


@pytest.mark.parametrize(
    "host", ["example.com", "localhost.example.com", "127.0.0.1.example.com", "[", "10.0.0.1"]
)
def test_foreign_host_is_refused(client, host):
    assert "WAGWALSH_ALLOWED_HOSTS" in problem(
        client.get("/v1/models", headers={"Host": host}), 403
    )
    assert "Host" in client.get("/v2", headers={"Host": host}).json()["error"]


@pytest.mark.parametrize("origin", ["https://example.com", "null", "http://127.0.0.1:9"])
def test_page_from_elsewhere_cannot_post(client, origin):
    for path in ("/v1/datasets", "/v1/models/any/predict"):
        reply = client.post(path, files={"file": "a,b\n1,2\n"}, headers={"Origin": origin})
        assert "Origin" in problem(reply, 403)


def test_ordinary_bodies_are_bounded_in_size_and_depth(client):
    def put(body):
        headers = {"Content-Type": "application/json"}
        return client.put("/v1/aliases/bounded", content=body, headers=headers)

    assert "larger than" in problem(put(iter([b" " * 2_000_000])), 413)
    for depth in (1000, 100_000):
        assert problem(put(b'{"model_id": %s%s}' % (b"[" * depth, b"]" * depth)), 422)
