"""The console's page at /, and its files under /console/."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from starlette.staticfiles import StaticFiles

STATIC = Path(__file__).parent / "static"

# Trusted Types with no policy make the browser refuse every way of turning text into markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Referrer-Policy": "same-origin",
    # Each file is revalidated, so that an upgrade never leaves old and new modules mixed.
    "Cache-Control": "no-cache",
}

router = APIRouter(include_in_schema=False)
_files = StaticFiles(directory=STATIC, check_dir=False)


@router.api_route("/", methods=["GET", "HEAD"])
async def get_console_page(request: Request) -> Response:
    return await get_console_file("index.html", request)


@router.get("/console/options.json")
async def get_console_options() -> Response:
    return FileResponse(Path(__file__).parents[1] / "options.json", headers=HEADERS)


@router.api_route("/console/{name:path}", methods=["GET", "HEAD"])
async def get_console_file(name: str, request: Request) -> Response:
    response = await _files.get_response(name, request.scope)
    response.headers.update(HEADERS)
    return response
