"""python -m benchmarks.soak --kills 300 [--on postgresql] [--seed 0]"""

import argparse
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.soak.run import soak
from benchmarks.soak.site import Site
from tests.service.postgres import Postgres
from tests.service.seaweedfs import SeaweedFS


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak")
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--on", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    folder, started = Path(tempfile.mkdtemp(prefix="wagwalsh-soak-")), time.monotonic()
    print(f"Data and logs are in {folder}, which is removed if there is no fault.", flush=True)
    with ExitStack() as stack:
        parts = []
        if options.on == "postgresql":
            (folder / "s3").mkdir()
            parts.append(stack.enter_context(closing(Postgres())).start())
            parts.append(stack.enter_context(closing(SeaweedFS(folder / "s3"))).start())
        site = stack.enter_context(closing(Site(folder, *parts)))
        ledger = soak(site, options.kills, options.seed)

    for name, count in sorted(ledger.counts.items()):
        print(f"{count:>7,}  {name}")
    for fault in ledger.faults:
        print(fault)
    n_kills = ledger.total("kills")
    print(f"{len(ledger.faults)} faults in {n_kills} kills, {time.monotonic() - started:.0f} s")
    if ledger.faults:
        sys.exit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
