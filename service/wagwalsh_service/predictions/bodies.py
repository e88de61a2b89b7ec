"""The body of a prediction request, unpacked and within its limit."""

import zlib
from collections.abc import AsyncIterator

from fastapi import Request

from wagwalsh_service.errors import InvalidRequestError, TooLargeError, shown
from wagwalsh_service.http.routing import limited_stream, next_message
from wagwalsh_service.settings import MEGABYTE

_ADVICE = (
    "Send fewer rows at a time, score a dataset with POST /v1/models/{ref}/score, "
    "or raise WAGWALSH_MAX_PREDICT_BYTES."
)
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def read_start(
    request: Request, headers: dict[bytes, bytes], enough: int, limit: int
) -> tuple[bytes, AsyncIterator[bytes] | None]:
    """The body, or its start if it is longer than `enough` bytes, and then also its rest."""
    length = None if b"transfer-encoding" in headers else headers.get(b"content-length")
    is_small = length and (size := int(length)) <= enough and size <= limit
    if is_small and b"content-encoding" not in headers:
        # The usual case, without the generators below, which would add 8% to a one-row request.
        parts, more = [], True
        while more:
            message = await next_message(request)
            parts.append(message["body"])
            more = message.get("more_body", False)
        return b"".join(parts), None
    chunks = limited_stream(request, limit, _ADVICE)
    encoding = headers.get(b"content-encoding", b"identity").lower()
    if encoding in (b"gzip", b"deflate"):
        chunks = _inflate(chunks, limit)
    elif encoding != b"identity":
        raise InvalidRequestError(
            f"The Content-Encoding {shown(encoding.decode('latin-1'))} is not gzip or deflate."
        )
    start = await gather(chunks, enough)
    return start, chunks if len(start) > enough else None


async def gather(chunks: AsyncIterator[bytes], enough: int) -> bytes:
    """All the chunks, or as many as it takes to pass `enough` bytes. The rest can still be read."""
    parts, size = [], 0
    async for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if size > enough:
            break
    return b"".join(parts)


async def _inflate(chunks: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    size = 0
    async for chunk in chunks:
        try:
            while part := inflater.decompress(chunk, MEGABYTE):
                size += len(part)
                if size > limit:
                    raise TooLargeError(f"Unpacked, the request is past {limit:,} bytes. {_ADVICE}")
                yield part
                chunk = inflater.unconsumed_tail
        except zlib.error:
            break
    if not inflater.eof or inflater.unused_data:
        raise InvalidRequestError("The body is not one whole gzip or deflate stream.")
