"""A careful client: it tries each call until it has an answer, and holds that to the ledger."""

import hashlib
import random
import re
import time
import uuid

import httpx

from benchmarks.soak.ledger import UNFINISHED
from benchmarks.soak.site import PATIENCE

RETRY_SECONDS = 0.3
SHARE_SENT_TWICE = 0.25
# Another user may have deleted what a call names, or be using what it deletes.
EXPECTED_REFUSALS = (404, 409)
EXPECTED_FAILURES = {
    "killed": "killed|worker died",
    "nothing recorded": "was deleted, and its recorded|no recorded|None of the",
}


class Caller:
    def __init__(self, site, ledger, seed):
        self.site, self.ledger, self.rng = site, ledger, random.Random(seed)

    def call(self, method, path, **request):
        """The final reply. Its `was_retried` says that an earlier try may have taken effect."""
        deadline, was_retried = time.monotonic() + PATIENCE, False
        while True:
            try:
                reply = self.rng.choice(self.site.replicas).client.request(method, path, **request)
            except httpx.ConnectError:
                pass
            except httpx.TransportError:
                self.ledger.count("calls: cut off")
                was_retried = True
            else:
                self.ledger.count(f"calls: {reply.status_code}")
                if reply.status_code not in (429, 503):
                    break
                was_retried = True
            assert time.monotonic() < deadline, f"{method} {path} never got an answer"
            time.sleep(RETRY_SECONDS)
        is_expected = reply.is_success or reply.status_code in EXPECTED_REFUSALS
        if not is_expected:
            self.ledger.faults.append(f"Refused: {method} {path}: {reply.text}")
        reply.was_retried = was_retried
        return reply

    def post_once(self, path, **request):
        """A POST with an Idempotency-Key, which is now and then sent again after its answer."""
        request["headers"] = {"Idempotency-Key": str(uuid.uuid4())}
        reply = self.call("POST", path, **request)
        if not reply.is_success:
            return None
        if self.rng.random() < SHARE_SENT_TWICE:
            self.ledger.count("calls: sent twice on purpose")
            again = self.call("POST", path, **request).json()
            self.ledger.expect(
                all(again.get(name) == reply.json().get(name) for name in ("id", "created_at")),
                f"Made twice: {path} gave {reply.json().get('id')}, then {again.get('id', again)}",
            )
        return reply.json()

    def create(self, collection, path, is_upload=False, **request):
        if made := self.post_once(path, **request):
            self.ledger.count(f"made: {made.get('kind', collection)}")
            fields = {"is_busy": collection == "jobs", "is_upload": is_upload}
            facts = {"created_at": made["created_at"]}
            return self.ledger.add(collection, made["id"], facts=facts, **fields)
        return None

    def delete(self, thing):
        if self.ledger.begin_deleting(thing):
            reply = self.call("DELETE", thing.path)
            is_missing = reply.status_code == 404
            self.ledger.expect(reply.was_retried or not is_missing, f"Lost: {thing.id}")
            thing.state = "deleted" if reply.is_success or is_missing else "kept"
            self.ledger.count(f"deletions: {'done' if thing.state == 'deleted' else 'refused'}")

    def read(self, thing, part=""):
        """What is kept must be there, and what was deleted must not. None if it is not there."""
        was_deleted = thing.state == "deleted"
        reply = self.call("GET", thing.path + part)
        if reply.status_code == 404:
            self.ledger.expect(thing.state != "kept", f"Lost: {thing.id}{part}")
        if not reply.is_success:
            return None
        self.ledger.expect(not was_deleted, f"Resurrected: {thing.id}{part}")
        return reply

    def verify(self, thing):
        if (reply := self.read(thing)) is None:
            return
        found = reply.json()
        self.ledger.expect_same(thing, "created_at", found["created_at"])
        if thing.collection == "datasets":
            self.ledger.expect_same(thing, "sha256", found["sha256"])
        elif thing.collection == "models":
            self._verify_model(thing, found)
        else:
            self._verify_job(thing, found)

    def _verify_file(self, thing, part):
        if reply := self.read(thing, part):
            self.ledger.expect_same(thing, part, hashlib.sha256(reply.content).hexdigest())

    def _verify_model(self, model, found):
        self.ledger.expect(not found["damaged"], f"Damaged: {model.id}")
        self._verify_file(model, "/file")
        datasets = [self.ledger.things[each] for each in found["dataset_ids"]]
        was_deleted = any(dataset.state == "deleted" for dataset in datasets)
        if reply := self.read(model, "/held-out"):
            self.ledger.expect_same(model, "held-out rows", reply.text.count("\n"))
            if reply.text.startswith("ticket,"):
                self.ledger.expect(not was_deleted, f"Identifiers outlive a dataset: {model.id}")
            else:
                are_kept = all(dataset.state == "kept" for dataset in datasets)
                self.ledger.expect(not are_kept, f"Lost: the identifiers of {model.id}")

    def _verify_job(self, job, found):
        status, kind = found["status"], found["kind"]
        if status in UNFINISHED:
            return
        self.ledger.expect_same(job, "end", (status, found["finished_at"], found["model_id"]))
        if status == "succeeded" and kind == "training":
            self.ledger.add("models", found["model_id"])
        elif status == "succeeded" and kind == "scoring":
            self._verify_file(job, "/result")
        elif status == "succeeded" and kind == "outcomes" and found["result"]["dataset_id"]:
            self.ledger.add("datasets", found["result"]["dataset_id"])
        elif status == "failed":
            causes = (
                c for c, words in EXPECTED_FAILURES.items() if re.search(words, found["error"])
            )
            status += f", {(cause := next(causes, None))}"
            self.ledger.expect(cause, f"Failed: {kind} {job.id}: {found['error']}")
        if self.ledger.note_end(job):
            self.ledger.count(f"jobs: {status}")
