"""A multipart upload, written to disk as it arrives. The framework's parser has no size limit."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import BinaryIO

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from wagwalsh_service.errors import BusyError, InvalidRequestError, TooLargeError, shown
from wagwalsh_service.http.budget import FREE_BYTES, NO_MEMORY, Claim
from wagwalsh_service.http.hang_up import Caller
from wagwalsh_service.http.routing import limited_stream
from wagwalsh_service.services import Services
from wagwalsh_service.settings import MEGABYTE

FILE_FIELD = "file"
MAX_FIELD_BYTES = MEGABYTE
MAX_NAME_LENGTH = 200
HOW_TO_SEND = "Send multipart/form-data with one part named `file`, as in: curl -F file=@PATH"


class Upload:
    """A form. Its file's `path` is in a scratch folder, which may take other files too."""

    caller: Caller
    """Set once the form has ended."""

    def __init__(self, file: BinaryIO, max_bytes: int, advice: str) -> None:
        self.name = ""
        self.path = Path(file.name)
        self.size_bytes = 0
        self.sha256 = ""
        """Empty until the form has ended."""
        self.fields: dict[str, list[str]] = {}
        self._file, self._max_bytes, self._advice = file, max_bytes, advice
        self._digest = hashlib.sha256()
        self._headers = bytearray()
        self._field, self._encoding = "", "utf-8"
        self._value = bytearray()
        self._field_bytes = 0

    async def read(self, chunks: AsyncIterator[bytes], boundary: bytes, claim: Claim) -> None:
        try:
            parser = MultipartParser(
                boundary,
                {
                    "on_header_field": self._on_header,
                    "on_header_value": self._on_header,
                    "on_header_end": lambda: self._headers.extend(b"\n"),
                    "on_headers_finished": self._on_part_start,
                    "on_part_data": self._on_data,
                    "on_part_end": self._on_part_end,
                    "on_end": self._on_end,
                },
            )
            async for chunk in chunks:
                claim.grow_on_disk(claim.on_disk + len(chunk))
                await asyncio.to_thread(parser.write, chunk)
                if self._field_bytes > FREE_BYTES and not claim.try_memory(self._field_bytes):
                    raise BusyError(NO_MEMORY)
        except FormParserError as error:
            raise InvalidRequestError(f"The form cannot be parsed. {HOW_TO_SEND}") from error
        if not self.sha256:
            raise InvalidRequestError("The form breaks off before its closing boundary.")
        if not self.name:
            raise InvalidRequestError(f"The form has no part named `file`. {HOW_TO_SEND}")

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._buffer(self._headers, data[start:end])

    def _on_part_start(self) -> None:
        options: dict[bytes, bytes] = {}
        charset = b""
        for line in bytes(self._headers).split(b"\n"):
            if line.lower().startswith(b"content-disposition"):
                options = parse_options_header(line)[1]
            elif line.lower().startswith(b"content-type"):
                charset = parse_options_header(line)[1].get(b"charset", b"").lower()
        self._headers.clear()
        # Apache's client, which Java programs use, declares Latin-1.
        self._encoding = "latin-1" if charset == b"iso-8859-1" else "utf-8"
        self._field = options.get(b"name", b"").decode(errors="replace")
        if not self._field:  # Parts with no headers would escape `MAX_FIELD_BYTES`.
            raise InvalidRequestError(f"A part of the form has no name. {HOW_TO_SEND}")
        if self._field == FILE_FIELD:
            if self.name:
                raise InvalidRequestError("The form has more than one file. Send one at a time.")
            self.name = _display_name(options.get(b"filename", b""))
        elif options.get(b"filename") not in (None, b"", b"blob"):
            raise InvalidRequestError(f"The file's part has another name. {HOW_TO_SEND}")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        piece = data[start:end]
        if self._field != FILE_FIELD:
            self._buffer(self._value, piece)
            return
        self.size_bytes += len(piece)
        if self.size_bytes > self._max_bytes:
            raise TooLargeError(f"The file is too large. {self._advice}")
        self._digest.update(piece)
        self._file.write(piece)

    def _on_part_end(self) -> None:
        if self._field == FILE_FIELD:
            return
        try:
            self.fields.setdefault(self._field, []).append(self._value.decode(self._encoding))
        except UnicodeDecodeError:
            raise InvalidRequestError(f"The option {shown(self._field)} is not UTF-8.") from None
        self._value.clear()

    def _on_end(self) -> None:
        self.sha256 = self._digest.hexdigest()

    def _buffer(self, buffer: bytearray, piece: bytes) -> None:
        self._field_bytes += len(piece)
        if self._field_bytes > MAX_FIELD_BYTES:
            raise TooLargeError(
                f"The form's parts other than `file` are larger than {MAX_FIELD_BYTES:,} bytes."
            )
        buffer.extend(piece)


@asynccontextmanager
async def receive_upload(request: Request, services: Services, limit: str) -> AsyncIterator[Upload]:
    """Receive the form. `limit` names the setting that bounds its file.

    It takes a slot only once it has arrived. Until then it is charged for the bytes that it has
    sent, so a slow client keeps nobody out. It is never refused a slot after it has sent them all.
    """
    max_bytes: int = getattr(services.settings, limit)
    advice = f"The limit for a file is {max_bytes:,} bytes (WAGWALSH_{limit.upper()})."
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data" or not options.get(b"boundary"):
        raise InvalidRequestError(f"The request holds no file. {HOW_TO_SEND}")
    if services.upload_slots.locked():
        raise BusyError(
            f"{services.settings.max_concurrent_uploads} uploads are already being read "
            "(WAGWALSH_MAX_CONCURRENT_UPLOADS). Try again shortly."
        )
    with closing(Claim(request.app.state.budget)) as claim, services.scratch.folder() as folder:
        with (folder / "upload").open("wb") as file:
            upload = Upload(file, max_bytes, advice)
            chunks = limited_stream(request, max_bytes + MAX_FIELD_BYTES, advice)
            await upload.read(chunks, options[b"boundary"], claim)
        upload.caller = Caller(request)
        with closing(upload.caller):
            async with services.upload_slots:
                yield upload


def _display_name(sent: bytes) -> str:
    """The name is only ever shown, never used as a path."""
    name = sent.decode(errors="replace").replace("\\", "/").rpartition("/")[2]
    return "".join(filter(str.isprintable, name))[-MAX_NAME_LENGTH:].strip() or "upload"
