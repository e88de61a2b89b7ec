"""Calls to a server. Whatever goes wrong in one becomes a `Failure` that says what to do."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from wagwalsh_service.cli.display import Json, print_json
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.flags import field_error, with_flags

if TYPE_CHECKING:
    import httpx

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 10
# Parsing the largest upload takes minutes, and the reply waits for it.
REPLY_SECONDS = 3600
LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
# Anything else, such as `..` or `a/file`, would name another call.
PATH_PART = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
EXITS = {401: Exit.NO_ACCESS, 403: Exit.NO_ACCESS, 404: Exit.NOT_FOUND, 409: Exit.CONFLICT}
EXITS |= {400: Exit.REFUSED, 413: Exit.REFUSED, 422: Exit.REFUSED}


class Api:
    """A path is given as its parts after /v1."""

    def __init__(self, url: str, key: str, as_json: bool) -> None:
        import httpx

        try:
            address = httpx.URL(url if "://" in url else f"http://{url}")
            host, port = address.host, address.port
        except (httpx.InvalidURL, ValueError):
            host, port = "", None
        if not host or address.scheme not in ("http", "https") or not 0 <= (port or 0) < 2**16:
            raise Failure(f"--url takes an address such as {DEFAULT_URL}, not {url!r}.")
        if not key.isprintable():
            raise Failure("The API key holds a line break, or another character that is not text.")
        self.as_json = as_json
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._has_key = bool(key)
        try:
            self._client = httpx.Client(
                base_url=address,
                headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
                timeout=httpx.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
                # An explicit transport ignores proxy variables: no proxy can reach loopback.
                transport=httpx.HTTPTransport() if LOOPBACK.fullmatch(host) else None,
            )
        except (OSError, ImportError, ValueError, httpx.InvalidURL) as error:
            raise Failure(f"A proxy variable or SSL_CERT_FILE cannot be used: {error}") from error

    def close(self) -> None:
        self._client.close()

    def show(self, result: Json, describe: Callable[[Json], None]) -> None:
        """Print a command's result in the form that was asked for."""
        (print_json if self.as_json else describe)(result)

    def get(self, *path: str, **query: Any) -> Json:
        given = {name: value for name, value in query.items() if value is not None}
        return self.call("GET", *path, params=given)

    def send(self, method: str, *path: str, **body: Any) -> Json:
        for name, value in body.items():
            try:
                json.dumps(value, allow_nan=False)
            except ValueError:
                raise Failure(field_error(name, "Input should be a finite number")) from None
        headers = {"Content-Type": "application/json"}
        return self.call(method, *path, content=json.dumps(body), headers=headers)

    def delete(self, *path: str, **query: Any) -> None:
        with self.stream("DELETE", *path, params=query):
            pass

    def call(self, method: str, *path: str, **request: Any) -> Json:
        with self.stream(method, *path, **request) as reply:
            if (found := _json_object(reply)) is None:
                raise self._foreign_reply(reply)
            return found

    @contextmanager
    def stream(self, method: str, *path: str, **request: Any) -> Iterator["httpx.Response"]:
        """A successful reply, with its body still to be read."""
        import httpx

        for part in path:
            if not PATH_PART.fullmatch(part):
                raise Failure(f"{part!r} is neither an id nor an alias.")
        try:
            with self._client.stream(method, "/".join(["v1", *path]), **request) as reply:
                if not reply.is_success:
                    raise self._refusal(reply)
                if reply.headers.get("Content-Type", "").startswith("text/html"):
                    raise self._foreign_reply(reply)
                yield reply
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise Failure(
                f"No server answers at {self.url} ({error}). Start one in another terminal with "
                "'wagwalsh serve', or name yours with --url.",
                Exit.UNAVAILABLE,
            ) from error
        except httpx.RequestError as error:
            cause = str(error) or type(error).__name__
            message = f"The connection to {self.url} was lost ({cause})."
            raise Failure(message, Exit.UNAVAILABLE) from error
        except UnicodeError as error:
            raise Failure(f"An option holds text that cannot be sent: {error}.") from error

    def _refusal(self, reply: "httpx.Response") -> Failure:
        problem = _json_object(reply)
        if problem is None or not {"detail", "errors"} <= problem.keys():
            return self._foreign_reply(reply)
        # A conflict's own message has its entries, and says what they mean.
        entries = [] if reply.status_code == 409 else problem["errors"]
        sentences = [field_error(entry["field"], entry["message"]) for entry in entries]
        message = " ".join(dict.fromkeys(sentences)) or with_flags(problem["detail"])
        if reply.status_code == 401:
            fault = "refuses this API key" if self._has_key else "needs an API key"
            message = f"The server at {self.url} {fault}. Set WAGWALSH_API_KEY, or use --api-key."
        return Failure(message, EXITS.get(reply.status_code, Exit.UNAVAILABLE))

    def _foreign_reply(self, reply: "httpx.Response") -> Failure:
        moved = f" It points to {reply.headers['Location']}." if reply.has_redirect_location else ""
        return Failure(
            f"The reply from {self.url} ({reply.status_code} {reply.reason_phrase}) is not from "
            f"wagwalsh.{moved} Check --url, and any proxy in front of the server.",
            EXITS[413] if reply.status_code == 413 else Exit.UNAVAILABLE,
        )


def _json_object(reply: "httpx.Response") -> Json | None:
    try:
        found = json.loads(reply.read())
    except ValueError:
        return None
    return found if isinstance(found, dict) else None
