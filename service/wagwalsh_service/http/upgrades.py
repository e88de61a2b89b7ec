"""Answering in HTTP/1.1 a request that offers another protocol, as RFC 9110 (7.8) allows.

Java's HttpClient offers HTTP/2 whenever there is no TLS. The parser under uvicorn takes any offer
as accepted, and so loses the request's body.
"""

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DecliningUpgrades(HttpToolsProtocol):
    """Parses such a request again, without its `Upgrade` header."""

    _plain_head = b""

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while data:
            try:
                self.parser.feed_data(data)
                return
            except HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
            except HttpParserUpgrade as upgrade:
                if not self._plain_head:  # CONNECT, which no route takes.
                    return
                data, self._plain_head = self._plain_head + data[upgrade.args[0] :], b""
                self.parser = HttpRequestParser(self)
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn's.

    def on_headers_complete(self) -> None:
        if self.parser.should_upgrade() and (method := self.parser.get_method()) != b"CONNECT":
            version = self.parser.get_http_version().encode()
            lines = [b"%s: %s\r\n" % header for header in self.headers if header[0] != b"upgrade"]
            start = b"%s %s HTTP/%s\r\n" % (method, self.url, version)
            self._plain_head = b"".join([start, *lines, b"\r\n"])
        else:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if not self._plain_head:
            super().on_message_complete()
