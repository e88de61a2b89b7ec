"""The client behind a proxy that loses replies, or is busy."""

import logging
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

import wagwalsh
from tests.service.churn import churn_csv
from tests.service.tables import QUICK
from wagwalsh.client import predictions


@pytest.fixture
def behind(server):
    """`behind(fault)` is a client. `fault(method, path)` gives "lose", a status, or None."""

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            fault = proxy.fault(self.command, self.path)
            if isinstance(fault, int):
                return self.send_error(fault)
            reply = server.client.request(
                self.command, self.path, content=body, headers=dict(self.headers)
            )
            if fault is None:
                self.send_response_only(reply.status_code)
                for name, value in reply.headers.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(reply.content)
            return None

        do_GET = do_POST = do_PUT = do_DELETE = forward

    def connect(fault, **options):
        proxy.fault = fault
        clients.append(wagwalsh.connect(f"127.0.0.1:{proxy.server_port}", **options))
        return clients[-1]

    clients = []
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield connect
        proxy.shutdown()
    for client in clients:
        client.close()


def test_every_change_happens_once_though_its_first_reply_is_lost(
    behind, remote, wagged, walsh, totals, tmp_path
):
    (tmp_path / "churn.csv").write_text(churn_csv())
    lost = []

    def lose_first(method, path):
        if method == "GET" or (method, path) in lost:
            return None
        lost.append((method, path))
        return "lose"

    flaky, before = behind(lose_first), totals()
    remote.set_alias("flaky", wagged)
    remote.set_alias("flaky", walsh, force=True)

    model = flaky.train(tmp_path / "churn.csv", "churn", alias="flaky", force=True, **QUICK)
    assert totals() == [n + 1 for n in before]
    assert flaky.rollback("flaky").model_id == walsh
    assert [move.model_id for move in remote.history("flaky")] == [walsh, model.id, walsh, wagged]
    flaky.delete_alias("flaky")
    assert len(lost) == 5


def test_a_gateway_error_is_tried_again_but_not_for_ever(behind, wagged):
    faults = iter([None, 502, None, 503, 503, None])
    remote = behind(lambda *_: next(faults), retries=1)

    assert remote.model(wagged) == remote.model(wagged)
    with pytest.raises(wagwalsh.UnavailableError, match="503"):
        remote.model(wagged)
    assert list(faults) == [None]


def test_an_interrupt_does_not_wait_for_a_server_that_is_down(behind, wagged, tmp_path):
    (tmp_path / "churn.csv").write_text(churn_csv())
    refused = []

    def interrupt(stage, done, total):
        if "churn.csv" not in stage:
            refused.append("interrupt")
            raise KeyboardInterrupt

    def down_afterwards(method, path):
        return refused.append(method) or 503 if refused else None

    with pytest.raises(KeyboardInterrupt):
        behind(down_afterwards, retries=1).drift(wagged, tmp_path / "churn.csv", progress=interrupt)

    assert refused == ["interrupt", "POST", "DELETE", "DELETE"]


def test_a_note_is_not_written_over_the_bar(behind, tmp_path, wagged, capsys, monkeypatch):
    (tmp_path / "churn.csv").write_text(churn_csv())
    monkeypatch.setattr(logging.getLogger("wagwalsh.client"), "handlers", [logging.StreamHandler()])
    faults = iter([502])
    remote = behind(lambda _, path: next(faults, None) if "wait=" in path else None)

    remote.drift(wagged, tmp_path / "churn.csv", progress=True)

    assert "\rThe server is not answering" in capsys.readouterr().err


def test_one_model_answers_all_rows_though_the_alias_moves(
    behind, remote, wagged, walsh, tmp_path, monkeypatch
):
    (tmp_path / "churn.csv").write_text(churn_csv(30))
    frame, calls = pd.read_csv(tmp_path / "churn.csv"), []
    monkeypatch.setattr(predictions, "BATCH_ROWS", 10)
    remote.set_alias("moving", wagged)

    def move_at_the_second(*call):
        calls.append(call)
        if len(calls) == 2:
            remote.set_alias("moving", walsh, force=True)

    scored = behind(move_at_the_second).predict_frame("moving", frame)

    pd.testing.assert_frame_equal(scored, remote.predict_frame(walsh, frame))
