"""One soak: users at work, kills among them, and then the audit."""

import random
import sys
import threading
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import suppress

from benchmarks.soak.audit import audit
from benchmarks.soak.ledger import Ledger
from benchmarks.soak.users import User

N_USERS = 4
# Kills are paced by progress, so that work gets done between them however slow the machine is.
# A killer waits for up to this many acknowledged writes or ended jobs, and then for a moment.
PACE = {"API": (("calls: 201", "calls: 202", "calls: 204"), 12), "worker": (("jobs",), 5)}
MAX_MOMENT_SECONDS = 0.5
SHARE_OF_CHILDREN = 0.5
SHARE_WHILE_STARTING = 0.1


def soak(site, n_kills, seed):
    """The seed fixes each killer's and user's dice, but not how they interleave.

    Ctrl-C ends the kills early, and the audit still follows.
    """
    ledger, stop, rng = Ledger(), threading.Event(), random.Random(seed)
    numbers = iter(range(1, n_kills + 1))

    def kill_at_random(role, processes, rng):
        while True:
            process = rng.choice(processes)
            if rng.random() > SHARE_WHILE_STARTING:
                site.wait_for(process)
                names, most = PACE[role]
                goal = ledger.total(names) + rng.randint(1, most)
                while ledger.total(names) < goal and not stop.wait(0.05):
                    pass
            if stop.wait(rng.uniform(0, MAX_MOMENT_SECONDS)):
                return
            child = (
                site.child_of(process, rng.random()) if rng.random() < SHARE_OF_CHILDREN else None
            )
            if (number := next(numbers, None)) is None:
                return
            site.kill(process, child)
            ledger.count(f"kills: {role}" + "'s child" * bool(child))
            if number % 10 == 0:
                print(f"{number} kills, {len(ledger.faults)} faults", file=sys.stderr)

    site.start()
    users = [User(site, ledger, f"user-{n}", rng.random()) for n in range(N_USERS)]
    victims = {"API": site.replicas, "worker": [site.worker]}
    with ThreadPoolExecutor(N_USERS + len(victims)) as pool:
        threads = [pool.submit(user.work, stop) for user in users]
        for role, processes in victims.items():
            threads.append(
                pool.submit(kill_at_random, role, processes, random.Random(rng.random()))
            )
        with suppress(KeyboardInterrupt):
            wait(threads, return_when=FIRST_COMPLETED)
        stop.set()
    for thread in threads:
        thread.result()
    audit(site, ledger, users)
    return ledger
