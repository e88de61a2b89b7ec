"""Waiting for a job, through a server's restart, and what an interrupt does meanwhile."""

import math
import time
from typing import TYPE_CHECKING

from wagwalsh.client.watcher import Watcher
from wagwalsh.common.json_objects import Json
from wagwalsh.common.progress import above_bar, watching
from wagwalsh.errors import JobError, ServerError, UnavailableError

if TYPE_CHECKING:
    from wagwalsh.client.api import Api

UNFINISHED = ("queued", "running")
OUTAGE_SECONDS = 120
QUEUE_HINT = "The job is still queued: other jobs are ahead of it, or no worker is running."
QUEUE_HINT_SECONDS = 30
# Added to a poll's wait. A server that is silent for this long counts as unreachable.
SILENCE_SECONDS = 30


def outlook(job: Json) -> str | None:
    """Its place in the queue or the time that it has left, if the server knows."""
    if place := job["progress"].get("queue_position"):
        return "next in line" if place == 1 else f"number {place} in line"
    if not (seconds := job["progress"].get("seconds_left")):
        return None
    size, unit = (1, "s") if seconds < 90 else (60, "min") if seconds < 5400 else (3600, "h")
    return f"about {round(seconds / size):,} {unit} left"


def follow(api: "Api", job: Json, watcher: Watcher) -> Json:
    """The job once it has succeeded."""
    wait = 0.2 if watcher.progress else 2
    hint_at = time.monotonic() + QUEUE_HINT_SECONDS
    with watching(watcher.progress) as report:
        while job["status"] in UNFINISHED:
            stage, done, total = (job["progress"][part] for part in ("stage", "done", "total"))
            report(", ".join(filter(None, [outlook(job), stage])), done, total)
            job = _poll(api, job["id"], wait, watcher)
            # A worker that has taken the job, and is getting ready, gives it another stage.
            if job["progress"]["stage"] == "queued" == job["status"] and time.monotonic() > hint_at:
                _note(watcher, QUEUE_HINT)
                hint_at = math.inf
    if job["status"] == "cancelled":
        raise JobError(f"Job {job['id']} was cancelled.")
    if job["status"] == "failed":
        raise JobError(f"Job {job['id']} failed. {job['error']}")
    return job


def follow_or_cancel(api: "Api", job: Json, watcher: Watcher) -> Json:
    """For a job that the caller has just queued: whatever stops the caller stops the job too."""
    try:
        watcher.queued(job)
        return follow(api, job, watcher)
    except (JobError, ServerError, BrokenPipeError):  # A closed pipe has only lost the messages.
        raise
    except BaseException:  # Ctrl-C, an exit, or an error from a progress callback
        watcher.note(f"Interrupted. {_cancel(api, job['id'], watcher)}")
        raise


def _cancel(api: "Api", job_id: str, watcher: Watcher) -> str:
    try:
        job = api.call("POST", "jobs", job_id, "cancel", timeout=SILENCE_SECONDS, retry=False)
    except ServerError as error:
        return f"{error} The job may go on: stop it with {watcher.CANCEL.format(job_id)}."
    return (
        f"Job {job_id} {'was' if job['status'] == 'cancelled' else 'had already'} {job['status']}."
    )


def _poll(api: "Api", job_id: str, wait: float, watcher: Watcher) -> Json:
    give_up_at, query, timeout = None, {"wait": wait}, wait + SILENCE_SECONDS
    while True:
        try:
            return api.call("GET", "jobs", job_id, params=query, timeout=timeout, retry=False)
        except UnavailableError as error:
            if give_up_at is None:
                _note(watcher, f"The server is not answering. Trying again for {OUTAGE_SECONDS} s.")
                give_up_at = time.monotonic() + OUTAGE_SECONDS
            if time.monotonic() > give_up_at:
                advice = f"The job is not lost: follow it with {watcher.WAIT.format(job_id)}."
                raise UnavailableError(f"{error} {advice}", status=error.status) from error
            time.sleep(1)


def _note(watcher: Watcher, text: str) -> None:
    with above_bar(watcher.progress):
        watcher.note(text)
