"""How a child process answers a large request."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from wagwalsh.model.loading import load
from wagwalsh_service.predictions.queries import Context, Limits, Query


def answer_file(
    model_path: str,
    reply_path: str,
    body_path: str,
    query_type: str,
    context: list[Any],
    limits: list[int],
    max_warnings: int,
) -> dict[str, Any]:
    """Write the reply's body, and return the other fields of its `Reply`."""
    query: Query = resolve_name(query_type)(
        load(model_path), Path(body_path).read_bytes(), Context(*context), Limits(*limits)
    )
    reply = query.answer(max_warnings)
    with Path(reply_path).open("wb") as file:
        file.writelines(reply.chunks)
    return {"n_rows": reply.n_rows, "warnings": reply.warnings, "headers": reply.headers}
