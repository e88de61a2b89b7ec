"""One-row predictions a second, from one API process and from one for each core."""

from contextlib import ExitStack
from statistics import median

from benchmarks.speed.report import print_table
from benchmarks.speed.service import wagwalsh
from wagwalsh.common.cpus import available_cpus

CONNECTIONS = 32


def measure(folder, options):
    counts, rows = (1, max(2, available_cpus())), []
    with ExitStack() as stack:
        servers = {}
        for count in counts:
            (place := folder / str(count)).mkdir()
            flags = "--no-worker", "--processes", str(count)
            servers[count] = stack.enter_context(wagwalsh(place, *flags))
        for algorithm in ("wagged_slp", "walsh_mlp"):
            for ours in servers.values():
                ours.publish(algorithm)
            calls = {count: ours.one_row(algorithm) for count, ours in servers.items()}
            runs = {count: [] for count in counts}
            for _ in range(1 + options.rounds):  # The first round loads the model.
                for count, call in calls.items():
                    runs[count].append(call.repeat(options.seconds, CONNECTIONS))
            for count in counts:
                pairs = list(zip(runs[count], runs[1], strict=True))[1:]
                rate = median(run.requests for run, _ in pairs) / options.seconds
                cores = median(run.cpu_seconds for run, _ in pairs) / options.seconds
                gain = median(run.requests / alone.requests for run, alone in pairs)
                rows.append([algorithm, str(count), f"{rate:,.0f}", f"{cores:.2f}", f"{gain:.2f}x"])
    print_table(
        f"One row a request, from wrk on the same {available_cpus()} cores "
        f"({CONNECTIONS} connections, medians of {options.rounds} alternating runs)",
        ["Model", "Processes", "Requests a second", "Cores that the server used", "Gain"],
        rows,
    )
