"""The body of a prediction request, unpacked and within its limit."""

import zlib
from collections.abc import AsyncIterator

from fastapi import Request

from wagwalsh_service.errors import InvalidRequestError, TooLargeError, shown
from wagwalsh_service.routing import limited_stream
from wagwalsh_service.settings import MEGABYTE

_ADVICE = (
    "Send fewer rows at a time, score a dataset with POST /v1/models/{ref}/score, "
    "or raise WAGWALSH_MAX_PREDICT_BYTES."
)
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


def body_chunks(request: Request, encoding: bytes, limit: int) -> AsyncIterator[bytes]:
    chunks = limited_stream(request, limit, _ADVICE)
    if encoding == b"identity":
        return chunks
    if encoding in (b"gzip", b"deflate"):
        return _inflate(chunks, limit)
    raise InvalidRequestError(
        f"The Content-Encoding {shown(encoding.decode('latin-1'))} is not gzip or deflate."
    )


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
