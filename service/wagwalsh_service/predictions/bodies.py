"""The body of a prediction request, unpacked and within its limit."""

import zlib
from collections.abc import AsyncIterator

from fastapi import Request

from wagwalsh_service.errors import InvalidRequestError, TooLargeError, shown
from wagwalsh_service.http.budget import FREE_BYTES
from wagwalsh_service.http.routing import limited_stream, next_message
from wagwalsh_service.http.spool import PIECE_BYTES

_ADVICE = (
    "Send fewer rows at a time, score a dataset with POST /v1/models/{ref}/score, "
    "or raise WAGWALSH_MAX_PREDICT_BYTES."
)
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


async def read_small(request: Request, headers: dict[bytes, bytes], limit: int) -> bytes | None:
    """The body, if its headers show that it is too small to be charged to the budget.

    This is the usual case, and generators would add 8% to a one-row request.
    """
    length = None if b"transfer-encoding" in headers else headers.get(b"content-length")
    if not length or (size := int(length)) > FREE_BYTES or size > limit:
        return None
    if b"content-encoding" in headers:
        return None
    parts, more = [], True
    while more:
        message = await next_message(request)
        parts.append(message["body"])
        more = message.get("more_body", False)
    return b"".join(parts)


def unpacked_stream(request: Request, limit: int) -> AsyncIterator[bytes]:
    chunks = limited_stream(request, limit, _ADVICE)
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding in ("gzip", "deflate"):
        return _inflate(chunks, limit)
    if encoding != "identity":
        raise InvalidRequestError(f"The Content-Encoding {shown(encoding)} is not gzip or deflate.")
    return chunks


async def _inflate(chunks: AsyncIterator[bytes], limit: int) -> AsyncIterator[bytes]:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    size = 0
    async for chunk in chunks:
        try:
            while part := inflater.decompress(chunk, PIECE_BYTES):
                size += len(part)
                if size > limit:
                    raise TooLargeError(f"Unpacked, the request is past {limit:,} bytes. {_ADVICE}")
                yield part
                chunk = inflater.unconsumed_tail
        except zlib.error:
            break
    if not inflater.eof or inflater.unused_data:
        raise InvalidRequestError("The body is not one whole gzip or deflate stream.")
