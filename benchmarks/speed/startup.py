"""How soon the server is ready, and what its API process then holds."""

from statistics import median

from benchmarks.speed.peers import bare_fastapi
from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh


def measure(folder, options):
    ours, floor = [], []
    for number in range(options.rounds):
        (empty := folder / f"start-{number}").mkdir()
        with wagwalsh(empty) as service:
            ours.append((service.server.seconds_to_ready, service.server.megabytes()))
        with bare_fastapi(empty) as bare:
            floor.append((bare.seconds_to_ready, bare.megabytes()))
    names = ["Seconds to ready, on an empty data folder", "Memory of the API process, MB"]
    rows = []
    for index, name in enumerate(names):
        mine, theirs = (median(run[index] for run in runs) for runs in (ours, floor))
        rows.append([name, f"{mine:.3g}", f"{theirs:.3g}", f"{mine / theirs:.1f}x"])
    print_table(
        f"Starting up (medians of {options.rounds} starts)",
        ["Measure", "wagwalsh", "A bare FastAPI server", "Ratio"],
        rows,
    )
