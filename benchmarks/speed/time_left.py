"""How close a running job's `seconds_left` comes to the time that it then takes."""

import time

from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh

SHARES = (0.25, 0.5, 0.75)
WAGGED, WALSH = {"algorithm": "wagged_slp"}, {"algorithm": "walsh_mlp"}
JOBS = {
    "Default, `churn`": ("modern/churn.csv", {}),
    "Default, `jm1`": ("modern/jm1.csv", {}),
    "`wagged_slp`, `weather_aus`": ("modern/weather_aus.csv", WAGGED),
    "`walsh_mlp`, `coil2000`": ("modern/coil2000.csv", WALSH),
    "The wagging paper, `bc`": ("papers/bc.csv", WAGGED | {"preset": "paper"}),
    "A sweep, `diabetes`": (
        "papers/diabetes.csv",
        WALSH | {"preset": "paper", "params": {"n_members": 20}, "sweep": {}},
    ),
}


def measure(folder, options):
    with wagwalsh(folder, job_priority="normal") as ours:
        rows = [
            [name, *_follow(ours, options.data / file, spec)] for name, (file, spec) in JOBS.items()
        ]
    headings = ["Job", "Seconds", *(f"After {share:.0%}" for share in SHARES)]
    print_table("The estimate over the true time left", headings, rows)


def _follow(ours, path, spec):
    dataset = ours.upload_file(path)
    spec = {"algorithm": "auto", "target": dataset["columns"][-1]["name"], **spec}
    url, estimates = f"/v1/jobs/{ours.submit(dataset['id'], **spec)}?wait=0.2", {}
    while (job := ours.call("GET", url))["finished_at"] is None:
        if job["status"] == "running":
            estimates[time.monotonic()] = job["progress"]["seconds_left"]
    if job["status"] != "succeeded":
        raise RuntimeError(f"The job did not succeed: {job}")
    start, end = min(estimates), time.monotonic()
    yield f"{end - start:.0f}"
    for share in SHARES:
        then = max(moment for moment in estimates if moment <= start + share * (end - start))
        yield f"{estimates[then] / (end - then):.2f}" if estimates[then] else "Not yet known"
