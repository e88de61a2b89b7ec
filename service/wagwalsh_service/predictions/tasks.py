"""How a child process answers a large request."""

from dataclasses import replace
from pathlib import Path

from wagwalsh.model.loading import load
from wagwalsh_service.drift.counter import tally_of
from wagwalsh_service.predictions.queries import Context, Query, Reply
from wagwalsh_service.recording.batches import packed


def answer_file(
    model_file: Path,
    out: Path,
    query_type: type[Query],
    body_file: Path,
    batch_file: Path,
    context: Context,
) -> Reply:
    """The reply's chunks go to `out`, and what is to be recorded to `batch_file`."""
    model = load(model_file)
    query = query_type(model, body_file.read_bytes(), context)
    reply = query.answer()
    with out.open("wb") as file:
        file.writelines(reply.chunks)
    if batch := query.batch():
        reply.n_without_id = batch.n_without_id
        try:
            batch_file.write_bytes(batch.data and packed(batch.data))
        except OSError:  # A full disk costs the recording, and not the reply.
            batch_file.unlink(missing_ok=True)
    return replace(reply, chunks=(), tally=tally_of(model.monitor, query.scored).tolist())
