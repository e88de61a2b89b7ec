"""One call to a server, repeated where that is safe. What goes wrong becomes an error of ours."""

import json
import math
import os
import random
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from uuid import uuid4

import httpx

from wagwalsh.client.defaults import DEFAULT_URL, RETRIES, TIMEOUT_SECONDS
from wagwalsh.common.json_objects import Json
from wagwalsh.errors import ServerError, UnavailableError, WagwalshError

CONNECT_SECONDS = 10
MAX_PAUSE_SECONDS = 30
LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1|0\.0\.0\.0")
# Anything else, such as `..` or `a/file`, would name another call.
PATH_PART = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
PASSING_STATUSES = {408, 429, 502, 503, 504}
NOT_CONNECTED = httpx.ConnectError, httpx.ConnectTimeout


class Api:
    """A path is given as its parts after /v1. Safe to share between threads."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        timeout: float | None = TIMEOUT_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        address = _address((url or os.environ.get("WAGWALSH_URL") or DEFAULT_URL).strip())
        key = (api_key or os.environ.get("WAGWALSH_API_KEY", "")).strip()
        if not key.isprintable():
            raise WagwalshError(
                "The API key holds a line break, or another character that is not text."
            )
        self.url = str(address.copy_with(userinfo=b"")).rstrip("/")
        self._has_key, self._retries, self._has_met = bool(key), retries, False
        try:
            self._http = httpx.Client(
                base_url=address,
                headers={b"Authorization": f"Bearer {key}".encode()} if key else {},
                timeout=httpx.Timeout(timeout, connect=min(timeout or math.inf, CONNECT_SECONDS)),
                # An explicit transport ignores proxy variables: no proxy can reach loopback.
                transport=httpx.HTTPTransport() if LOOPBACK.fullmatch(address.host) else None,
            )
        except (OSError, ImportError, ValueError, httpx.InvalidURL) as error:
            message = f"A proxy variable or SSL_CERT_FILE cannot be used: {error}"
            raise WagwalshError(message) from error

    def close(self) -> None:
        self._http.close()

    def get(self, *path: str, **query: Any) -> Json:
        given = {name: value for name, value in query.items() if value is not None}
        return self.call("GET", *path, params=given)

    def send(self, method: str, *path: str, **body: Any) -> Json:
        for name, value in body.items():
            try:
                json.dumps(value, allow_nan=False, default=_plain)
            except ValueError:
                raise WagwalshError(f"`{name}`: Input should be a finite number.") from None
            except TypeError as error:
                raise WagwalshError(f"`{name}` cannot be sent: {error}") from None
        content, headers = json.dumps(body, default=_plain), {"Content-Type": "application/json"}
        return self.call(method, *path, content=content, headers=headers)

    def delete(self, *path: str, retry: bool = True, **query: Any) -> None:
        self.request("DELETE", *path, params=query, retry=retry)

    def call(self, method: str, *path: str, **request: Any) -> Json:
        reply = self.request(method, *path, **request)
        if (found := _json_object(reply)) is None:
            raise self._foreign_reply(reply)
        return found

    @contextmanager
    def stream(self, *path: str, **query: str) -> Iterator[Iterator[bytes]]:
        """A download, piece by piece."""
        reply = self.request("GET", *path, params=query, stream=True)
        try:
            with closing(reply):
                yield reply.iter_bytes()
        except httpx.RequestError as error:
            raise self._no_reply(error) from error

    def request(
        self,
        method: str,
        *path: str,
        version: str = "v1",
        retry: bool = True,
        stream: bool = False,
        **parts: Any,
    ) -> httpx.Response:
        """A successful reply.

        Every call may be repeated: a POST keeps its Idempotency-Key, and so makes nothing twice.
        """
        request = self._build(method, version, path, parts)
        attempt = 0
        while True:
            try:
                return self._exchange(request, stream)
            except _Passing as passing:
                if not retry or attempt >= self._retries:
                    raise passing.error from passing.__cause__
                pause = passing.retry_after or 2**attempt * random.uniform(0.4, 0.6)
                time.sleep(min(pause, MAX_PAUSE_SECONDS))
                attempt += 1
            except ServerError as error:
                if attempt and method == "DELETE" and error.status == 404:
                    return httpx.Response(204)  # An earlier try deleted it.
                raise

    def _build(
        self, method: str, version: str, path: tuple[str, ...], parts: dict[str, Any]
    ) -> httpx.Request:
        for part in path:
            if not (isinstance(part, str) and PATH_PART.fullmatch(part)):
                raise WagwalshError(f"{part!r} is neither an id nor an alias.")
        try:
            request = self._http.build_request(method, "/".join([version, *path]), **parts)
        except UnicodeError as error:
            raise WagwalshError(f"An option holds text that cannot be sent: {error}.") from error
        if method == "POST":
            request.headers["Idempotency-Key"] = str(uuid4())
        return request

    def _exchange(self, request: httpx.Request, stream: bool) -> httpx.Response:
        """Until a server has been met at the address, its absence is a mistake, not an outage."""
        try:
            reply = self._http.send(request, stream=stream)
            if not reply.is_success:
                reply.read()
        except httpx.RequestError as error:
            self._has_met |= not isinstance(error, NOT_CONNECTED)
            # A server that is only slow would be made slower.
            if self._has_met and not isinstance(error, httpx.ReadTimeout):
                raise _Passing(self._no_reply(error)) from error
            raise self._no_reply(error) from error
        self._has_met |= "X-Request-ID" in reply.headers
        if reply.is_success and not reply.headers.get("Content-Type", "").startswith("text/html"):
            return reply
        refusal = self._refusal(reply)
        if self._has_met and reply.status_code in PASSING_STATUSES:
            seconds = reply.headers.get("Retry-After", "")
            raise _Passing(refusal, int(seconds) if seconds.isdecimal() else 0)
        raise refusal

    def _no_reply(self, error: httpx.RequestError) -> UnavailableError:
        if isinstance(error, NOT_CONNECTED):
            return UnavailableError(
                f"No server answers at {self.url} ({error}). Start one in another terminal with "
                "'wagwalsh serve', or name yours with `url`."
            )
        cause = str(error) or type(error).__name__
        return UnavailableError(f"The connection to {self.url} was lost ({cause}).")

    def _refusal(self, reply: httpx.Response) -> ServerError:
        problem, status = _json_object(reply) or {}, reply.status_code
        if problem.keys() == {"error"} and "X-Request-ID" in reply.headers:  # The shape of /v2
            problem = {"detail": problem["error"], "errors": []}
        if not {"detail", "errors"} <= problem.keys():
            return self._foreign_reply(reply)
        message = problem["detail"]
        if status == 401:
            fault = "refuses this API key" if self._has_key else "needs an API key"
            message = f"The server at {self.url} {fault}. Set WAGWALSH_API_KEY, or use `api_key`."
        kind = UnavailableError if status in PASSING_STATUSES or status >= 500 else ServerError
        entries = [(entry["field"], entry["message"]) for entry in problem["errors"]]
        return kind(message, status=status, problems=entries)

    def _foreign_reply(self, reply: httpx.Response) -> ServerError:
        moved = f" It points to {reply.headers['Location']}." if reply.has_redirect_location else ""
        message = (
            f"The reply from {self.url} ({reply.status_code} {reply.reason_phrase}) is not from "
            f"wagwalsh.{moved} Check `url`, and any proxy in front of the server."
        )
        is_too_large = reply.status_code == 413
        return ServerError(message, status=413) if is_too_large else UnavailableError(message)


class _Passing(Exception):
    """A failure that another try may not meet."""

    def __init__(self, error: ServerError, retry_after: int = 0) -> None:
        self.error, self.retry_after = error, retry_after


def _address(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if (
            address.host
            and address.scheme in ("http", "https")
            and 0 <= (address.port or 0) < 2**16
        ):
            return address
    except (httpx.InvalidURL, ValueError):
        pass
    shown = url.rpartition("@")[2]  # What comes before may be a password.
    raise WagwalshError(f"`url` takes an address such as {DEFAULT_URL}, not {shown!r}.")


def _plain(option: Any) -> Any:
    """A date, or one of NumPy's numbers."""
    if hasattr(option, "isoformat"):
        return option.isoformat()
    if hasattr(option, "tolist"):
        return option.tolist()
    raise TypeError(f"JSON has no {type(option).__name__}.")


def _json_object(reply: httpx.Response) -> Json | None:
    try:
        found = json.loads(reply.read())
    except ValueError:
        return None
    return found if isinstance(found, dict) else None
