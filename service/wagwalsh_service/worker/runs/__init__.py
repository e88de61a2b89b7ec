"""Each kind of job: fetch its inputs, have the child do the work, and publish the result."""

from collections.abc import Awaitable, Callable

from wagwalsh.replies.jobs import JobKind
from wagwalsh_service.worker.context import JobContext
from wagwalsh_service.worker.runs import comparison, outcomes, scoring, training

RUNS: dict[JobKind, Callable[[JobContext], Awaitable[None]]] = {
    "training": training.run,
    "scoring": scoring.run,
    "comparison": comparison.run,
    "outcomes": outcomes.run,
}
