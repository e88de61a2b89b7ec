"""`wagwalsh jobs`"""

from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh.client.files import scored_format
from wagwalsh.client.following import UNFINISHED, follow
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time
from wagwalsh_service.cli.display import note
from wagwalsh_service.cli.files import STANDARD_STREAM, Destination, Output
from wagwalsh_service.cli.groups import Paging, delete_each, new_group
from wagwalsh_service.cli.reports import job_status, print_job
from wagwalsh_service.cli.server import Server

JobId = Annotated[str, Argument(metavar="JOB", help="A job's id.")]
ScoredFormat = Annotated[
    Literal["csv", "parquet"] | None,
    Option(help="By default parquet if the file's name ends so, and otherwise csv."),
]


def list_jobs(
    server: Server,
    paging: Paging,
    status: Annotated[
        Literal["queued", "running", "succeeded", "failed", "cancelled"] | None,
        Option(help="Only jobs with this status."),
    ] = None,
    kind: Annotated[
        Literal["training", "scoring", "comparison", "outcomes"] | None,
        Option(help="Only jobs of this kind."),
    ] = None,
) -> None:
    """List the jobs, newest first."""

    def row(job: Json) -> Json:
        return {
            "Id": job["id"],
            "Queued": local_time(job["created_at"]),
            "Kind": job["kind"],
            "Status": job_status(job),
            "Model": job["model_id"],
        }

    paging.show(server, "jobs", noun="jobs", row=row, status=status, kind=kind or "all")


def show(server: Server, job: JobId) -> None:
    """Show a job's status and options."""
    server.show(server.api.get("jobs", job), print_job)


def wait(server: Server, job: JobId) -> None:
    """Follow a job to its end. Ctrl-C leaves it running."""
    found = server.api.get("jobs", job)
    if found["status"] in UNFINISHED:
        note(f"Waiting for {job}. Ctrl-C leaves it running.")
    server.show(follow(server.api, found, server.terminal), print_job)


def cancel(server: Server, job: JobId) -> None:
    """Stop a job. One that has ended stays as it is."""
    server.show(server.api.call("POST", "jobs", job, "cancel"), print_job)


def result(
    server: Server, job: JobId, output: Output = STANDARD_STREAM, format: ScoredFormat = None
) -> None:
    """Save the file that a scoring job made."""
    chosen = scored_format(output, format)
    destination = Destination(server, output, is_text=chosen == "csv")
    destination.deliver("jobs", job, "result", format=chosen)


def delete(server: Server, jobs: Annotated[list[str], Argument(help="Their ids.")]) -> None:
    """Delete jobs that have ended. Their models stay."""
    delete_each(server, "jobs", jobs)


app = new_group(
    "Follow, cancel and delete jobs.",
    list=list_jobs,
    show=show,
    wait=wait,
    cancel=cancel,
    result=result,
    delete=delete,
)
