"""Datasets, models and jobs, written out for a person."""

import json
from collections.abc import Callable

from wagwalsh.client.following import outlook
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time
from wagwalsh.display import datasets, models, results
from wagwalsh.display.blocks import Blocks
from wagwalsh_service.cli.display import note, print_blocks, print_warnings, say
from wagwalsh_service.cli.flags import with_flags


def note_reading(dataset: Json) -> None:
    """What to see before a job starts. The job names what it leaves out or cannot settle."""
    note(datasets.reading_summary(dataset))
    later = "column_left_out", "ambiguous_column"
    print_warnings([each for each in dataset["warnings"] if each["code"] not in later])


def print_dataset(dataset: Json) -> None:
    _print_result(datasets.profile, dataset)


def print_model(model: Json) -> None:
    print_blocks(models.full_report(model))


def print_job(job: Json) -> None:
    say(f"Job {job['id']}", bold=True)
    facts = {
        "Kind": job["kind"],
        "Status": job_status(job),
        "Stage": job["progress"]["stage"] if job["status"] == "running" else None,
        "Queued": local_time(job["created_at"]),
        "Dataset": job["dataset_id"],
        "Model": job["model_id"],
        "Options": json.dumps(
            {name: value for name, value in job["spec"].items() if value not in (None, {})},
            ensure_ascii=False,
        ),
        "Error": job["error"] and with_flags(job["error"]),
    }
    for name, fact in facts.items():
        if fact:
            say(f"{name:<9}{fact}")
    if job["result"]:
        say()
        _PRINT_RESULT[job["kind"]](job["result"])


def job_status(job: Json) -> str:
    done, total = job["progress"]["done"], job["progress"]["total"]
    share = f"{100 * done // total}%" if job["status"] == "running" and total else None
    facts = ", ".join(filter(None, [share, outlook(job)]))
    return f"{job['status']} ({facts})" if facts else str(job["status"])


def print_scores(result: Json) -> None:
    _print_result(results.scores, result)


def print_comparison(result: Json) -> None:
    _print_result(results.comparison, result)


def print_outcomes(result: Json) -> None:
    _print_result(results.outcomes, result)


def print_drift(found: Json) -> None:
    print_blocks(results.drift(found))


def _print_result(report: Callable[[Json], Blocks], result: Json) -> None:
    """Its warnings go to standard error."""
    print_blocks(report(result | {"warnings": []}))
    print_warnings(result["warnings"])


_PRINT_RESULT = {
    "scoring": print_scores,
    "comparison": print_comparison,
    "outcomes": print_outcomes,
}
