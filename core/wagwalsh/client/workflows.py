"""Work of several calls: upload tables, queue a job, wait, and leave nothing unwanted behind."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeGuard

from wagwalsh.client.files import Source, upload
from wagwalsh.client.following import follow_or_cancel
from wagwalsh.client.watcher import Watcher
from wagwalsh.common.ids import MAX_NOTE_LENGTH, check_alias_name, is_id
from wagwalsh.common.json_objects import Json
from wagwalsh.common.progress import watching
from wagwalsh.errors import ServerError, UnavailableError, WagwalshError

if TYPE_CHECKING:
    from wagwalsh.client.api import Api

Temporary = list[tuple[str, str]]
"""The collection and id of each thing that is deleted when its block ends."""


@dataclass(frozen=True)
class Promotion:
    """The alias to point at a new model. Faults in it are found before the work."""

    alias: str | None = None
    force: bool = False
    note: str | None = None

    def __post_init__(self) -> None:
        if self.alias is not None:
            check_alias_name(self.alias)
        elif self.force or self.note is not None:
            raise WagwalshError(
                "`force` and `note` are about moving an alias, so they need `alias`."
            )
        if len(self.note or "") > MAX_NOTE_LENGTH:
            raise WagwalshError(f"`note` takes at most {MAX_NOTE_LENGTH:,} characters.")


@dataclass(frozen=True)
class Workflows:
    """A table is a file or a dataset's id, and `reading` holds the options for files."""

    api: "Api"
    watcher: Watcher

    def upload(self, collection: str, file: Source, reading: Json) -> Json:
        form = {k: v if isinstance(v, str) else json.dumps(v) for k, v in reading.items()}
        with watching(self.watcher.progress) as report:
            return upload(self.api, collection, file, form, report)

    def queue_training(self, table: Source, reading: Json, spec: Json) -> Json:
        with self._uploaded([table], reading) as ([dataset_id], temporary):
            job = self.api.send("POST", "jobs", dataset_id=dataset_id, **spec)
            temporary.clear()
        return job

    def queue_retraining(
        self, ref: str, tables: Sequence[Source], reading: Json, options: Json
    ) -> Json:
        if len(set(tables)) < len(tables):
            raise WagwalshError("A table is named twice, which would repeat its rows.")
        self.api.get("models", ref)  # A wrong name is better found before the uploads.
        with self._uploaded(tables, reading) as (ids, temporary):
            job = self.api.send("POST", "models", ref, "retrain", dataset_ids=ids, **options)
            temporary.clear()
        return job

    def trained(self, job: Json, promotion: Promotion) -> Json:
        """The model of a job that has just been queued."""
        model_id = self._finish(job)["model_id"]
        return self.publish(self.api.get("models", model_id), promotion)

    def publish(self, model: Json, promotion: Promotion) -> Json:
        """Point the alias, if there is one, at a new model, and give the model as it then is."""
        if (alias := promotion.alias) is None:
            return model
        move = {"model_id": model["id"], "force": promotion.force, "note": promotion.note}
        try:
            self.api.send("PUT", "aliases", alias, **move)
        except ServerError as error:
            message = f"Model {model['id']} is stored, but the alias {alias} was not set. {error}"
            if error.status == 409:
                message += f" For this model: {self.watcher.FORCE_ALIAS.format(alias, model['id'])}"
            raise type(error)(message, status=error.status) from error
        return model | {"aliases": [*model["aliases"], alias]}

    @contextmanager
    def scored(
        self, ref: str, table: Source, reading: Json, options: Json, keep: bool = False
    ) -> Iterator[Json]:
        """A scoring job that has succeeded. Its file is there to download until the block ends."""
        self.api.get("models", ref)
        path = "models", ref, "score"
        with self._queued(path, table, reading, options, keep) as (job, temporary):
            try:
                yield (job := self._finish(job))
            except BrokenPipeError:
                raise
            except Exception as error:
                if _may_have_result(job, error):
                    temporary.clear()  # The table may have come from a pipe, or taken long.
                    saving = self.watcher.SAVE_RESULT.format(job["id"])
                    error.add_note(f"The job is kept: {saving} saves its file.")
                raise

    def drift(self, ref: str, table: Source | None, reading: Json, hours: float | None) -> Json:
        if table is None:
            if reading:
                raise WagwalshError("Options for reading need a table's file.")
            return self.api.get("models", ref, "drift", hours=hours)
        if hours is not None:
            raise WagwalshError("`hours` is for live traffic. Leave out either it or the table.")
        model_id = self.api.get("models", ref)["id"]  # By its id, so that an alias records nothing.
        with self._queued(("models", model_id, "score"), table, reading, {}) as (job, _):
            found: Json = self._finish(job)["result"]["drift"]
            return found

    def compare(
        self, refs: Sequence[str], table: Source, reading: Json, options: Json, keep: bool = False
    ) -> Json:
        if len(refs) < 2:
            raise WagwalshError("Name at least two models to compare.")
        for ref in refs:
            self.api.get("models", ref)
        options = {"models": refs, **options}
        with self._queued(("comparisons",), table, reading, options, keep) as (job, _):
            return self._finish(job)

    def outcomes(self, alias: str, table: Source, reading: Json, options: Json) -> Json:
        """The job stays, since the alias's page shows its result."""
        self.api.get("aliases", alias)
        path = "aliases", alias, "outcomes"
        with self._queued(path, table, reading, options) as (job, temporary):
            temporary.pop()
            return self._finish(job)

    def record(self, alias: str, id_column: str | None, days: float | None) -> Json:
        """What is not given stays as it is."""
        given = {"id_column": id_column, "days": days}
        setting = self.api.get("aliases", alias)["record"] or {}
        setting |= {name: value for name, value in given.items() if value is not None}
        if "id_column" not in setting:
            raise WagwalshError("Name the column that identifies a row, with `id_column`.")
        return self.api.send("PUT", "aliases", alias, record=setting)

    def stop_recording(self, alias: str) -> Json:
        return self.api.send("PUT", "aliases", alias, stop_recording=True)

    def _finish(self, job: Json) -> Json:
        return follow_or_cancel(self.api, job, self.watcher)

    @contextmanager
    def _queued(
        self, path: Sequence[str], table: Source, reading: Json, options: Json, keep: bool = False
    ) -> Iterator[tuple[Json, Temporary]]:
        """A job on one table. Unless they are kept, both go when the block ends."""
        with self._uploaded([table], reading) as ([dataset_id], temporary):
            job = self.api.send("POST", *path, dataset_id=dataset_id, **options)
            temporary.append(("jobs", job["id"]))
            if keep:
                temporary.clear()
            yield job, temporary

    @contextmanager
    def _uploaded(
        self, tables: Sequence[Source], reading: Json
    ) -> Iterator[tuple[list[str], Temporary]]:
        """The tables' ids. Since the uploads may go, a refusal names their files instead."""
        if reading and all(map(_is_dataset, tables)):
            raise WagwalshError(
                f"{tables[0]} has been read already, so options for reading cannot apply. Name its "
                "file, or change a column's kind with 'wagwalsh datasets update'."
            )
        ids: list[str] = []
        temporary: Temporary = []
        names: dict[str, str] = {}
        is_patient = True
        try:
            for table in tables:
                if _is_dataset(table):
                    dataset = self.api.get("datasets", table)
                else:
                    dataset = self.upload("datasets", table, reading)
                    temporary.append(("datasets", dataset["id"]))
                    names[dataset["id"]] = table if isinstance(table, str) else dataset["name"]
                ids.append(dataset["id"])
                self.watcher.read(dataset)
            yield ids, temporary
        except KeyboardInterrupt:
            is_patient = False
            raise
        except ServerError as error:
            is_patient = not isinstance(error, UnavailableError)
            for dataset_id, name in names.items():
                error.replace(dataset_id, name)
            raise
        finally:
            for path in reversed(temporary):
                with suppress(ServerError):  # It must not hide how the work ended.
                    self.api.delete(*path, retry=is_patient)


def _may_have_result(job: Json, error: Exception) -> bool:
    """A job that could not be followed may still succeed, unless it is gone."""
    if isinstance(error, ServerError):
        return error.status != 404
    return bool(job["status"] == "succeeded")


def _is_dataset(table: Source) -> TypeGuard[str]:
    return isinstance(table, str) and is_id(table, "ds")
