"""/openapi.json, and /docs with Swagger UI's files served from here."""

from functools import cache
from importlib.resources import files
from typing import Literal

import orjson
from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from wagwalsh_service.http.api_docs.document import build_document

router = APIRouter(include_in_schema=False)

PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>wagwalsh API</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="{prefix}/docs/swagger-ui.css">
<div id="docs" data-document="{prefix}/openapi.json"></div>
<script src="{prefix}/docs/swagger-ui-bundle.js"></script>
<script src="{prefix}/docs/start.js"></script>
</html>
"""
START = """\
const domNode = document.getElementById("docs");
SwaggerUIBundle({ domNode, url: domNode.dataset.document, deepLinking: true, validatorUrl: null });
"""
POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


@router.get("/openapi.json")
def get_document(request: Request) -> Response:
    return Response(_served_document(request.app), media_type="application/json")


@router.get("/docs")
async def get_page(request: Request) -> Response:
    page = PAGE.format(prefix=request.scope["root_path"])
    return HTMLResponse(page, headers={"Content-Security-Policy": POLICY})


@router.get("/docs/start.js")
async def get_start_script() -> Response:
    return Response(START, media_type="text/javascript")


@router.get("/docs/{name}")
def get_swagger_file(name: Literal["swagger-ui.css", "swagger-ui-bundle.js"]) -> Response:
    return FileResponse(str(files("fastapi_offline") / "static" / name))


@cache
def _served_document(app: FastAPI) -> bytes:
    servers = {"servers": [{"url": app.root_path}]} if app.root_path else {}
    return orjson.dumps(build_document(app) | servers)
