"""What a user does: any of the service's writes, on things that anyone made."""

import time
from contextlib import suppress

from benchmarks.soak.caller import Caller
from tests.service.tables import QUICK, parcels

N_ROWS = 60
MAX_PAUSE_SECONDS = 0.1
MAX_UNFINISHED = 8
MIN_KEPT = 4  # Of each collection, so that there is always something to work on.
MAX_KEPT = 15
RECORD = {"id_column": "ticket"}


class NothingToUseError(Exception):
    pass


class User(Caller):
    """Each has an alias of its own, so it knows what that alias's history must be."""

    def __init__(self, site, ledger, alias, seed):
        super().__init__(site, ledger, seed)
        self.alias, self._alias_path = alias, f"/v1/aliases/{alias}"
        self._history = []

    def work(self, stop):
        actions = {
            self.upload: 3,
            self.train: 3,
            self.retrain: 1,
            self.score: 2,
            self.compare: 1,
            self.join_outcomes: 0.5,
            self.decide: 1.5,
            self.cancel: 0.2,
            self.predict: 1,
            self.move_alias: 2,
            self.roll_back: 1,
            self.delete_alias: 0.1,
            self.delete_something: 9,
            self.follow_jobs: 1.5,
            self.look: 3,
        }
        while not stop.is_set():
            [action] = self.rng.choices(list(actions), list(actions.values()))
            with suppress(NothingToUseError):
                action()
            time.sleep(self.rng.uniform(0, MAX_PAUSE_SECONDS))

    def _pick(self, n, *which, **fields):
        things = self.ledger.find(*which, **fields)
        if len(things) < n:
            raise NothingToUseError
        return self.rng.sample(things, n)

    def _datasets(self, n=1):
        return [thing.id for thing in self._pick(n, "datasets", "kept", is_upload=True)]

    def _models(self, n=1):
        return [thing.id for thing in self._pick(n, "models", "kept")]

    def _submit(self, path, **body):
        if len(self.ledger.find(is_busy=True)) < MAX_UNFINISHED:
            self.create("jobs", path, json=body)

    def upload(self):
        if len(self.ledger.find("datasets", "kept", is_upload=True)) >= MAX_KEPT:
            return
        file = "parcels.csv", parcels(N_ROWS, self.rng.random())
        self.create("datasets", "/v1/datasets", is_upload=True, files={"file": file})

    def train(self):
        self._submit("/v1/jobs", dataset_id=self._datasets()[0], target="target", **QUICK)

    def retrain(self):
        self._submit(f"/v1/models/{self._models()[0]}/retrain", dataset_ids=self._datasets(2))

    def score(self):
        ref = self.alias if self._history else self._models()[0]
        self._submit(f"/v1/models/{ref}/score", dataset_id=self._datasets()[0])

    def compare(self):
        self._submit("/v1/comparisons", dataset_id=self._datasets()[0], models=self._models(2))

    def join_outcomes(self):
        if self._history:
            self._submit(f"{self._alias_path}/outcomes", dataset_id=self._datasets()[0])

    def decide(self):
        choice = {"positive_class": "late", "threshold": self.rng.uniform(0.2, 0.8)}
        self.create("models", f"/v1/models/{self._models()[0]}/decision", json=choice)

    def cancel(self):
        self.call("POST", f"{self._pick(1, is_busy=True)[0].path}/cancel")

    def predict(self):
        if self._history:
            rows = [{"ticket": f"T{n}", "weight": n, "depot": "north"} for n in range(5)]
            reply = self.call("POST", f"/v1/models/{self.alias}/predict", json={"rows": rows})
            self.ledger.expect(reply.is_success, f"Lost: {self.alias} cannot predict: {reply.text}")

    def move_alias(self):
        body = {"model_id": self._models()[0], "force": True, "record": RECORD}
        if self.call("PUT", self._alias_path, json=body).is_success:
            self.ledger.count("alias: set")
            if not self._history or self._history[-1][1] != body["model_id"]:
                self._history.append(("set", body["model_id"]))
        self.verify_alias()

    def roll_back(self):
        if self._history and (alias := self.post_once(f"{self._alias_path}/rollback")):
            self.ledger.count("alias: rolled back")
            self._history.append(("rollback", alias["model_id"]))
        self.verify_alias()

    def delete_alias(self):
        self.call("DELETE", self._alias_path)
        self._history = []
        self.verify_alias()

    def verify_alias(self):
        reply = self.call("GET", f"{self._alias_path}/history", params={"limit": 1000})
        moves = reply.json()["items"][::-1] if reply.is_success else []
        found = [(move["action"], move["model_id"]) for move in moves]
        fault = f"Changed: {self.alias} ends with {found[-3:]}, not {self._history[-3:]}"
        self.ledger.expect(found == self._history, fault)
        self._history = found

    def delete_something(self):
        collection = self.rng.choice(["datasets", "models", "jobs"])
        self.delete(self._pick(MIN_KEPT + 1, collection, "kept", is_busy=False)[0])

    def follow_jobs(self):
        for job in self.ledger.find(is_busy=True):
            self.verify(job)

    def look(self):
        self.verify(self._pick(1, None, self.rng.choice(["kept", "kept", "deleted"]))[0])
