"""Waiting for a job, through a server's restart, and what Ctrl-C does meanwhile."""

import math
import sys
import time

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, note, progress_bar
from wagwalsh_service.cli.failures import Exit, Failure
from wagwalsh_service.cli.flags import with_flags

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


def follow(api: Api, job: Json) -> Json:
    """The job once it has succeeded."""
    wait = 0.2 if sys.stderr.isatty() else 2
    hint_at = time.monotonic() + QUEUE_HINT_SECONDS
    with progress_bar() as bar:
        while job["status"] in UNFINISHED:
            stage, done, total = (job["progress"][part] for part in ("stage", "done", "total"))
            bar(", ".join(filter(None, [outlook(job), stage])), done, total)
            job = _poll(api, job["id"], wait)
            # A worker that has taken the job, and is getting ready, gives it another stage.
            if job["progress"]["stage"] == "queued" == job["status"] and time.monotonic() > hint_at:
                note(QUEUE_HINT)
                hint_at = math.inf
    if job["status"] == "cancelled":
        raise Failure(f"Job {job['id']} was cancelled.", Exit.JOB_FAILED)
    if job["status"] == "failed":
        raise Failure(f"Job {job['id']} failed. {with_flags(job['error'])}", Exit.JOB_FAILED)
    return job


def follow_or_cancel(api: Api, job: Json) -> Json:
    """For a job that this command queued: Ctrl-C stops the job too."""
    try:
        doing = "Comparing" if job["kind"] == "comparison" else job["kind"].capitalize()
        note(f"{doing} as {job['id']}. Ctrl-C cancels it.")
        return follow(api, job)
    except KeyboardInterrupt:
        note(f"Interrupted. {_cancel(api, job['id'])}")
        raise


def _cancel(api: Api, job_id: str) -> str:
    try:
        status = api.call("POST", "jobs", job_id, "cancel", timeout=SILENCE_SECONDS)["status"]
    except Failure as failure:
        return f"{failure} The job may go on: stop it with 'wagwalsh jobs cancel {job_id}'."
    return f"Job {job_id} {'was' if status == 'cancelled' else 'had already'} {status}."


def _poll(api: Api, job_id: str, wait: float) -> Json:
    give_up_at = None
    while True:
        try:
            timeout = wait + SILENCE_SECONDS
            return api.call("GET", "jobs", job_id, params={"wait": wait}, timeout=timeout)
        except Failure as failure:
            if failure.code is not Exit.UNAVAILABLE:
                raise
            if give_up_at is None:
                note(f"The server is not answering. Trying again for {OUTAGE_SECONDS} s.")
                give_up_at = time.monotonic() + OUTAGE_SECONDS
            if time.monotonic() > give_up_at:
                advice = f"The job is not lost: follow it with 'wagwalsh jobs wait {job_id}'."
                raise Failure(f"{failure} {advice}", failure.code) from failure
            time.sleep(1)
