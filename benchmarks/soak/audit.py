"""After the last kill: the service must settle to exactly what it acknowledged."""

import time

from benchmarks.soak.site import PATIENCE

PAGE = 1000


def audit(site, ledger, users, seconds=PATIENCE):
    """Adds to `ledger.faults`. `seconds` is how long jobs, and then sweeps, may take."""
    user = users[0]

    def unfinished():
        user.follow_jobs()
        return [f"Never ended: {job.id}" for job in ledger.find(is_busy=True)]

    ledger.faults += _lasting(unfinished, seconds)
    for each in users:
        each.verify_alias()
    for thing in ledger.find():
        user.verify(thing)
    for collection in ("datasets", "models", "jobs"):
        for unknown in _listed(user, collection) - ledger.things.keys():
            ledger.faults.append(f"Made twice, or though refused: {unknown}")
    ledger.faults += _lasting(lambda: _leftovers(site), seconds)


def _lasting(find_faults, seconds):
    deadline = time.monotonic() + seconds
    while (faults := find_faults()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return faults


def _listed(user, collection):
    ids = set()
    while True:
        page = user.call("GET", f"/v1/{collection}", params={"limit": PAGE, "offset": len(ids)})
        ids |= {item["id"] for item in page.json()["items"]}
        if len(ids) >= page.json()["total"]:
            return ids


def _leftovers(site):
    owned, stored = site.owned_keys(), site.stored_keys()
    return [
        *(f"Orphaned file: {key}" for key in stored - owned),
        *(f"Missing file: {key}" for key in owned - stored),
        *(f"Identifiers still stored: {model}" for model in site.models_with_stale_identifiers()),
        *(f"Scratch file left: {name}" for name in site.scratch_files()),
        *(f"Process left: {orphan.pid}" for orphan in site.surviving_orphans()),
    ]
