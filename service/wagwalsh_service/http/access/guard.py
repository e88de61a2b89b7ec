"""Middleware that turns away callers without a key or, where there is no key, from other sites."""

from collections.abc import Iterable
from functools import lru_cache
from hmac import compare_digest
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from wagwalsh_service.http.access.exposure import is_loopback
from wagwalsh_service.http.access.rules import Access, required_access
from wagwalsh_service.http.prefix import route_path

_CHALLENGE = {"WWW-Authenticate": "Bearer"}


class KeyGuard:
    """Lets a request in if its bearer token is a key that reaches its path."""

    def __init__(self, app: ASGIApp, api_key: SecretStr, predict_key: SecretStr | None) -> None:
        self._app = app
        self._keys = [(api_key.get_secret_value().encode(), Access.FULL)]
        if predict_key is not None:
            self._keys.append((predict_key.get_secret_value().encode(), Access.PREDICT))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            needed = required_access(route_path(scope))
            if needed is not Access.PUBLIC and self._granted_access(scope) < needed:
                raise HTTPException(
                    403, "This key may only predict. The call needs the key in WAGWALSH_API_KEY."
                )
        await self._app(scope, receive, send)

    def _granted_access(self, scope: Scope) -> Access:
        scheme, _, token = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
        if scheme.lower() != b"bearer":
            raise HTTPException(
                401,
                "This server needs a key. Send it in the header 'Authorization: Bearer <key>'.",
                _CHALLENGE,
            )
        for key, access in self._keys:
            if compare_digest(token.strip(), key):
                return access
        raise HTTPException(401, "The key is not one of this server's keys.", _CHALLENGE)


class SiteGuard:
    """Keeps web pages from driving a server that has no key.

    A page can point its own name at 127.0.0.1, which shows in Host, or post a form across sites,
    which shows in Origin.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed = frozenset(_host_name(host) for host in allowed_hosts) - {""}
        # Only pairs that pass are remembered, since the others raise.
        self._cached_check = lru_cache(maxsize=64)(self._check)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            headers = dict(scope["headers"])
            self._cached_check(headers.get(b"host", b"localhost"), headers.get(b"origin"))
        await self._app(scope, receive, send)

    def _check(self, raw_host: bytes, raw_origin: bytes | None) -> None:
        host = raw_host.decode("latin-1").lower()
        if not is_loopback(_host_name(host)) and _host_name(host) not in self._allowed:
            raise _forbidden("Host", host)
        if raw_origin is None:
            return
        origin = raw_origin.decode("latin-1").lower()
        same_site = origin in (f"http://{host}", f"https://{host}")
        if not same_site and _host_name(origin) not in self._allowed:
            raise _forbidden("Origin", origin)


def _host_name(address: str) -> str:
    """The bare name in `name`, `name:port` or a URL, and "" if there is none."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _forbidden(header: str, value: str) -> HTTPException:
    return HTTPException(
        403,
        f"The {header} {value[:100]!r} is not this server's own, and the server has no key. "
        "Add a proxy's host name to WAGWALSH_ALLOWED_HOSTS, or set WAGWALSH_API_KEY.",
    )
