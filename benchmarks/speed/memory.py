"""Whether memory stays level over many requests, and over many models."""

from benchmarks.speed.report import print_table
from benchmarks.speed.service import LABELLED, wagwalsh

REQUESTS = 100_000
CYCLES = 200
WARM_UP_CYCLES = 10


def measure(folder, _options):
    with wagwalsh(folder) as ours:
        rows = [*_over_requests(ours), *_over_cycles(ours)]
    print_table("Resident memory", ["After", "API process", "All processes"], rows)


def _over_requests(ours):
    ours.publish("wagged_slp")
    call = ours.one_row("wagged_slp")
    yield _reading(ours, f"{call.repeat(1).requests:,} requests to warm up")
    sent = 0
    while sent < REQUESTS:
        sent += call.repeat(2).requests
    yield _reading(ours, f"{sent:,} more requests")


def _over_cycles(ours):
    dataset_id = ours.upload(LABELLED.head(200))
    for cycle in range(1, CYCLES + 1):
        model_id = ours.train(dataset_id, "wagged_slp")
        ours.one_row(model_id).send()
        ours.call("DELETE", f"/v1/models/{model_id}")
        if cycle in (WARM_UP_CYCLES, CYCLES // 2, CYCLES):
            yield _reading(ours, f"{cycle} cycles of train, predict, delete")


def _reading(ours, label):
    ours.server.wait_until_quiet()
    total = sum(process.memory_info().rss for process in ours.server.family()) / 1e6
    return [label, f"{ours.server.megabytes():.1f} MB", f"{total:.1f} MB"]
