"""`wagwalsh jobs`"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.display import Json, local_time, note
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import STANDARD_STREAM, Destination, Output
from wagwalsh_service.cli.following import UNFINISHED, follow
from wagwalsh_service.cli.groups import Paging, delete_each, new_group
from wagwalsh_service.cli.reports import job_status, print_job

JobId = Annotated[str, Argument(metavar="JOB", help="A job's id.")]
ScoredFormat = Annotated[
    Literal["csv", "parquet"] | None,
    Option(help="By default parquet if the file's name ends so, and otherwise csv."),
]
OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".tsv", ".arff", ".gz", ".zip")


def scored_format(output: str, asked: str | None) -> str:
    ending = Path(output).suffix.lower()
    if asked is None and ending in OTHER_FORMATS:
        raise Failure(
            f"A scored file is CSV or Parquet. End its name in .csv or .parquet: {output}"
        )
    return asked or ("parquet" if ending in (".parquet", ".pq") else "csv")


def list_jobs(
    api: Api,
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

    paging.show(api, "jobs", noun="jobs", row=row, status=status, kind=kind or "all")


def show(api: Api, job: JobId) -> None:
    """Show a job's status and options."""
    api.show(api.get("jobs", job), print_job)


def wait(api: Api, job: JobId) -> None:
    """Follow a job to its end. Ctrl-C leaves it running."""
    found = api.get("jobs", job)
    if found["status"] in UNFINISHED:
        note(f"Waiting for {job}. Ctrl-C leaves it running.")
    api.show(follow(api, found), print_job)


def cancel(api: Api, job: JobId) -> None:
    """Stop a job. One that has ended stays as it is."""
    api.show(api.call("POST", "jobs", job, "cancel"), print_job)


def result(
    api: Api, job: JobId, output: Output = STANDARD_STREAM, format: ScoredFormat = None
) -> None:
    """Save the file that a scoring job made."""
    chosen = scored_format(output, format)
    destination = Destination(api, output, is_text=chosen == "csv")
    destination.deliver("jobs", job, "result", format=chosen)


def delete(api: Api, jobs: Annotated[list[str], Argument(help="Their ids.")]) -> None:
    """Delete jobs that have ended. Their models stay."""
    delete_each(api, "jobs", jobs)


app = new_group(
    "Follow, cancel and delete jobs.",
    list=list_jobs,
    show=show,
    wait=wait,
    cancel=cancel,
    result=result,
    delete=delete,
)
