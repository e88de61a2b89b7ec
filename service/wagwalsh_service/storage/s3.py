"""An S3 bucket: its clients, uploads at any speed, and what its errors mean."""

import asyncio
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import obstore
from obstore.store import S3Store

from wagwalsh_service.errors import StartupError

if TYPE_CHECKING:
    from obstore.store import ClientConfig

# The first that is set counts, as in obstore.
ENDPOINT_VARIABLES = ("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT")
HEALTH = "health"  # The folder that checks use.
SMALL_BYTES = 256 * 1024  # Even a slow link sends this much before it counts as stalled.
MAX_PART_TIME = timedelta(minutes=15)
MAX_DOWNLOAD_TIME = timedelta(hours=6)  # A download goes at a client's pace.

# obstore gives the status and S3's code only in an error's text.
_STATUS = re.compile(r"status code: (\d{3})")
_CODE = re.compile(r"(?:<Code>|\(code: )([\w.]{1,64})[<)]")
_NETWORK_FAULT = re.compile(r"InvalidCertificate|dns error|TimedOut|Connection[A-Z]\w+")
_REFUSING_STATUSES = {"400", "401", "403", "404", "405"}
_PASSING_CODES = {"BadDigest", "IncompleteBody", "NoSuchUpload", "RequestTimeout"}


class Bucket:
    def __init__(self, url: str, stall_seconds: float) -> None:
        self._check_seconds = stall_seconds / 4
        shared: ClientConfig = {
            "allow_http": _allows_http(),
            "connect_timeout": timedelta(seconds=2),
        }
        stall = timedelta(seconds=stall_seconds)
        self.objects = S3Store.from_url(
            url,
            client_options={**shared, "read_timeout": stall, "timeout": MAX_DOWNLOAD_TIME},
            # The default is to retry for three minutes, which no client would wait out.
            retry_config={"max_retries": 3, "retry_timeout": stall / 4},
        )
        # `read_timeout` runs while a body is being sent, so it would cap each part.
        self._uploads = S3Store.from_url(
            url,
            client_options={**shared, "timeout": MAX_PART_TIME},
            retry_config={"max_retries": 3},
        )

    def upload(self, key: str, source: Path) -> None:
        """Goes on, however slow the link, for as long as the store answers other requests."""
        if source.stat().st_size <= SMALL_BYTES:
            obstore.put(self.objects, key, source)
        else:
            asyncio.run(self._upload_large(key, source))

    async def _upload_large(self, key: str, source: Path) -> None:
        sending = asyncio.ensure_future(
            obstore.put_async(self._uploads, key, source, max_concurrency=2)
        )
        watching = asyncio.create_task(self._watch())
        await asyncio.wait([sending, watching], return_when=asyncio.FIRST_COMPLETED)
        try:
            await (sending if sending.done() else watching)
        finally:
            sending.cancel()
            watching.cancel()

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(self._check_seconds)
            await obstore.list_with_delimiter_async(self.objects, HEALTH)


def diagnose(error: Exception) -> tuple[str, bool]:
    """The cause in a few words, and whether trying again is in vain.

    Never the error's own text: S3 repeats the key's id and the session token in some replies.
    """
    text = str(error)
    if "redirect without LOCATION" in text:
        return "301, as the bucket is not in AWS_REGION", True
    status, code = (match[1] if (match := part.search(text)) else "" for part in (_STATUS, _CODE))
    if status or code:
        # The refusal of a deletion may come as a code inside a 200.
        refused = status in _REFUSING_STATUSES or code == "AccessDenied"
        return f"{status} {code}".strip(), refused and code not in _PASSING_CODES
    fault = _NETWORK_FAULT.search(text)
    return fault[0] if fault else "no valid reply", False


def _allows_http() -> bool:
    """obstore ignores AWS_ALLOW_HTTP once it has other options, and panics at a bad endpoint."""
    for name in ENDPOINT_VARIABLES:
        if os.environ.get(name) == "":
            del os.environ[name]
    name = next((name for name in ENDPOINT_VARIABLES if name in os.environ), "")
    endpoint = os.environ.get(name, "").lower()
    if endpoint and not re.fullmatch(r"https?://[^\s/]\S*", endpoint):
        raise StartupError(f"{name} must look like https://host or http://host:port.")
    is_http = endpoint.startswith("http://")
    if not (choice := os.environ.get("AWS_ALLOW_HTTP")):
        return is_http
    allowed = choice.lower() in ("1", "true", "on", "yes", "y")
    if is_http and not allowed:
        raise StartupError(f"{name} starts with http://, which AWS_ALLOW_HTTP forbids.")
    return allowed
