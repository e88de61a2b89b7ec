"""A proxy in front of the tests' S3 server, which can be slow, fall silent or refuse."""

import re
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

BLOCK_BYTES = 32 * 1024


class StoreProxy(ThreadingHTTPServer):
    """`.env` holds the endpoint and keys for a client. Change the rest at any time."""

    def __init__(self, seaweedfs):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.upstream = seaweedfs.ports["s3.port"]
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = seaweedfs.env | {"AWS_ENDPOINT_URL": self.url}
        self.bytes_per_second = float("inf")  # Of each request's body.
        self.refusals = {}  # From "list", "read", "write" or "delete" to a status and S3's code.
        self.answering = Event()
        self.answering.set()
        Thread(target=self.serve_forever, args=[0.05]).start()

    def close(self):
        self.answering.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        with suppress(ConnectionError):
            body = self._read_body()
            self.server.answering.wait()
            if refusal := self.server.refusals.get(self._action()):
                self._refuse(*refusal, body.decode("latin-1"))
                return
            with closing(HTTPConnection("127.0.0.1", self.server.upstream)) as store:
                store.request(self.command, self.path, body, dict(self.headers))
                reply = store.getresponse()
                self._reply(reply.status, reply.read(), reply.getheaders())

    do_GET = do_PUT = do_POST = do_DELETE = relay

    def _action(self):
        if self.command == "GET":
            return "list" if "list-type=" in self.path else "read"
        return "delete" if self.command == "DELETE" or self.path.endswith("?delete") else "write"

    def _read_body(self):
        size, body = int(self.headers.get("Content-Length", 0)), bytearray()
        while block := self.rfile.read(min(BLOCK_BYTES, size - len(body))):
            body += block
            time.sleep(len(block) / self.server.bytes_per_second)
        return body

    def _refuse(self, status, code, request):
        # Amazon's reply to a bad signature repeats the request, with its session token.
        error = f"<Code>{code}</Code><Message>{self.headers}</Message>"
        if status == 200:
            key = re.search("<Key>.*?</Key>", request)[0]
            page = f"<DeleteResult><Error>{key}{error}</Error></DeleteResult>"
        else:
            page = f"<Error>{error}</Error>"
        self._reply(status, page.encode(), [])

    def _reply(self, status, body, headers):
        self.send_response(status)
        for name, value in headers:
            if name.lower() in ("etag", "last-modified", "content-range"):
                self.send_header(name, value)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
