import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from wagwalsh_service.errors import StoreUnavailableError
from wagwalsh_service.settings import Settings
from wagwalsh_service.storage.store import Store


class BreaksOff(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.wfile.write(b"the start")


def test_a_store_that_breaks_off_in_a_file_counts_as_away(monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), BreaksOff) as s3:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{s3.server_port}")
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
        store = Store(Settings(store_url="s3://bucket"))
        Thread(target=s3.serve_forever, args=[0.05]).start()
        try:
            store.stream("file")  # The reply starts well.
            with pytest.raises(StoreUnavailableError):
                store.stream_checked("file", "never compared")
        finally:
            s3.shutdown()
