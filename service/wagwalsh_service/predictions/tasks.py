"""How a child process answers a large request."""

from dataclasses import replace
from pathlib import Path

from wagwalsh.model.loading import load
from wagwalsh_service.drift.counter import tally_of
from wagwalsh_service.predictions.queries import Context, Query, Reply


def answer_file(
    model_file: Path, out: Path, query_type: type[Query], body_file: Path, context: Context
) -> Reply:
    """The reply's chunks go to `out`, and are left out of the result."""
    model = load(model_file)
    query = query_type(model, body_file.read_bytes(), context)
    reply = query.answer()
    with out.open("wb") as file:
        file.writelines(reply.chunks)
    return replace(reply, chunks=(), tally=tally_of(model.monitor, query.scored).tolist())
