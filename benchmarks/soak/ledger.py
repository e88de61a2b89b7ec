"""What the service has acknowledged, as its users remember it."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

UNFINISHED = ("queued", "running")


@dataclass
class Thing:
    collection: Literal["datasets", "models", "jobs"]
    id: str
    state: Literal["kept", "being deleted", "deleted"] = "kept"
    is_busy: bool = False
    """A job whose end nobody has seen yet."""
    is_upload: bool = False
    facts: dict = field(default_factory=dict)
    """What was first seen of it, and must never change."""

    @property
    def path(self):
        return f"/v1/{self.collection}/{self.id}"


class Ledger:
    """All users share it, so that one may delete what another is using."""

    def __init__(self):
        self.things, self.counts, self.faults = {}, Counter(), []
        self._lock = threading.Lock()

    def add(self, collection, made_id, **fields):
        with self._lock:
            return self.things.setdefault(made_id, Thing(collection, made_id, **fields))

    def find(self, collection=None, state=None, **fields):
        wanted = {"collection": collection, "state": state, **fields}.items()
        with self._lock:
            things = list(self.things.values())
        return [t for t in things if all(v in (None, getattr(t, name)) for name, v in wanted)]

    def begin_deleting(self, thing):
        """False if another user came first."""
        with self._lock:
            if is_first := thing.state == "kept":
                thing.state = "being deleted"
        return is_first

    def note_end(self, job):
        """True for the first user to see it."""
        with self._lock:
            is_first, job.is_busy = job.is_busy, False
        return is_first

    def count(self, name):
        with self._lock:
            self.counts[name] += 1

    def total(self, prefixes):
        with self._lock:
            return sum(count for name, count in self.counts.items() if name.startswith(prefixes))

    def expect(self, holds, fault):
        if not holds:
            self.faults.append(fault)
        return holds

    def expect_same(self, thing, name, value):
        first = thing.facts.setdefault(name, value)
        self.expect(first == value, f"Changed: {name} of {thing.id}, from {first} to {value}")
