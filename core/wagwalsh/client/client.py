"""The typed client: files and frames in, the server's replies as the library's own shapes out."""

from collections.abc import Collection, Mapping, Sequence
from datetime import date
from io import BytesIO
from os import PathLike
from typing import Any, Literal, Self, TypeVar, Unpack, overload

from pydantic import BaseModel

from wagwalsh.client.api import Api
from wagwalsh.client.defaults import RETRIES, TIMEOUT_SECONDS
from wagwalsh.client.files import OutputFile, Source, is_source, scored_format
from wagwalsh.client.following import follow
from wagwalsh.client.predictions import predict_frame, predict_rows
from wagwalsh.client.watcher import Watcher
from wagwalsh.client.workflows import Promotion, Workflows
from wagwalsh.common.ids import check_alias_name, is_id
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import quoted
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.metrics import MetricName
from wagwalsh.errors import TableError, WagwalshError
from wagwalsh.model.drift.report import Drift
from wagwalsh.model.loading import loads
from wagwalsh.model.model import DEFAULT_COVERAGE, Answer, Frame, Include, Model
from wagwalsh.replies.aliases import Alias, AliasMove
from wagwalsh.replies.datasets import Dataset, DatasetSummary
from wagwalsh.replies.drift import LiveDrift
from wagwalsh.replies.jobs import Job
from wagwalsh.replies.models import ModelDetail, ModelSummary
from wagwalsh.replies.outcomes import OutcomesResult, Period
from wagwalsh.schema.cells import cell_text
from wagwalsh.schema.frames import collected, is_frame
from wagwalsh.schema.labels import Label
from wagwalsh.tables.options import ReadOptions
from wagwalsh.tables.scoring.comparison import ComparisonResult
from wagwalsh.tables.scoring.result import FileInclude, ScoringResult
from wagwalsh.training.keywords import (
    ReadKeywords,
    Spec,
    TrainingKeywords,
    read_keywords,
    split_keywords,
)

PAGE_SIZE = 1000
COLLECTIONS = {"ds": "datasets", "job": "jobs", "mdl": "models"}

Ref = str | ModelSummary
"""A model's id, an alias, or a model that the client has returned."""
Data = Source | DatasetSummary | Any
"""A file's path, a pandas or Polars frame, or a dataset or its id."""
Bar = Progress | bool | None
"""True draws a bar."""
Item = TypeVar("Item", bound=BaseModel)


def connect(
    url: str | None = None,
    api_key: str | None = None,
    *,
    timeout: float | None = TIMEOUT_SECONDS,
    retries: int = RETRIES,
) -> "Client":
    """A client of the server at `url`. The defaults are WAGWALSH_URL and WAGWALSH_API_KEY.

    A call that is cut off, or finds the server busy, is tried `retries` more times, and still
    happens once. `timeout` is the longest wait for one reply, in seconds.
    """
    return Client(Api(url, api_key, timeout, retries))


class Client:
    """Comes from `wagwalsh.connect`. Safe to share between threads.

    A refusal is a ServerError, and a job that fails is a JobError. Calls that queue a job wait for
    it, and an interrupt cancels it. Any call that takes a table takes options for reading too.
    """

    def __init__(self, api: Api) -> None:
        self._api = api

    def __repr__(self) -> str:
        return f"<Client of {self._api.url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._api.close()

    # Making models

    def upload(
        self, table: Data, *, progress: Bar = None, **reading: Unpack[ReadKeywords]
    ) -> Dataset:
        """Store a table for several jobs, and see how it is read."""
        stored = self._work(progress).upload("datasets", _source(table), _reading(reading))
        return Dataset.model_validate(stored)

    def train(
        self,
        table: Data,
        spec: Spec | None = None,
        *,
        alias: str | None = None,
        force: bool = False,
        note: str | None = None,
        time_limit_seconds: float | None = None,
        progress: Bar = None,
        **options: Unpack[TrainingKeywords],
    ) -> ModelDetail:
        """`wagwalsh.train`, on the server. See `set_alias` for `alias`, `force` and `note`."""
        work, promotion = self._work(progress), Promotion(alias, force, note)
        spec, reading = split_keywords(spec, options)
        fields = spec.as_options() | {"time_limit_seconds": time_limit_seconds}
        table = collected(table)
        job = work.queue_training(_source(table), _as_form(reading), fields)
        model = ModelDetail.model_validate(work.trained(job, promotion))
        model.warn_of_doubts(table)
        return model

    def retrain(
        self,
        ref: Ref,
        tables: Sequence[Data] | Mapping[str, Data] | Data,
        *,
        alias: str | None = None,
        force: bool = False,
        note: str | None = None,
        time_limit_seconds: float | None = None,
        progress: Bar = None,
        **reading: Unpack[ReadKeywords],
    ) -> ModelDetail:
        """Train with a model's own options on these tables, stacked. Give all of its rows."""
        work, promotion = self._work(progress), Promotion(alias, force, note)
        tables = [*tables.values()] if isinstance(tables, Mapping) else tables
        tables = tables if isinstance(tables, list | tuple) else [tables]
        written = {id(table): _source(table) for table in tables}  # So that a repeat shows.
        sources = [written[id(table)] for table in tables]
        limit = {"time_limit_seconds": time_limit_seconds}
        job = work.queue_retraining(_id(ref), sources, _reading(reading), limit)
        model = ModelDetail.model_validate(work.trained(job, promotion))
        model.warn_of_doubts()
        return model

    def decide(
        self,
        ref: Ref,
        positive_class: Label,
        *,
        threshold: float | None = None,
        top_share: float | None = None,
        false_positive_cost: float | None = None,
        false_negative_cost: float | None = None,
    ) -> ModelDetail:
        """A copy of a model with another threshold, as `wagwalsh.decide` makes."""
        choice = _rule(positive_class, threshold) | {"top_share": top_share}
        choice |= {
            "false_positive_cost": false_positive_cost,
            "false_negative_cost": false_negative_cost,
        }
        return ModelDetail.model_validate(
            self._api.send("POST", "models", _id(ref), "decision", **choice)
        )

    def upload_model(
        self,
        model: Model | Source,
        *,
        alias: str | None = None,
        force: bool = False,
        note: str | None = None,
    ) -> ModelDetail:
        """Serve a model of the library, or a model file."""
        work, promotion = self._work(), Promotion(alias, force, note)
        if not (isinstance(model, Model) or is_source(model)):
            raise WagwalshError(f"Expected a Model or a file, but got {type(model).__name__}.")
        file = BytesIO(model.to_bytes()) if isinstance(model, Model) else model
        return ModelDetail.model_validate(work.publish(work.upload("models", file, {}), promotion))

    def download_model(self, ref: Ref) -> Model:
        return loads(self._api.request("GET", "models", _id(ref), "file").content)

    # Predicting

    def predict(
        self,
        ref: Ref,
        rows: Any,
        *,
        include: Collection[Include] = (),
        coverage: float = DEFAULT_COVERAGE,
        positive_class: Label | None = None,
        threshold: float | None = None,
        strict: bool = False,
    ) -> list[Answer]:
        """`Model.predict`, on the server."""
        options = {"include": include, "coverage": coverage, "strict": strict}
        return predict_rows(self._api, _id(ref), rows, options | _rule(positive_class, threshold))

    def predict_frame(
        self,
        ref: Ref,
        frame: Frame,
        *,
        positive_class: Label | None = None,
        threshold: float | None = None,
        strict: bool = False,
    ) -> Frame:
        """`Model.predict_frame`, on the server. One model answers all the rows, however many."""
        options = _rule(positive_class, threshold) | {"strict": strict}
        return predict_frame(self._api, _id(ref), frame, options)

    def score(
        self,
        ref: Ref,
        table: Data,
        output: str | PathLike[str],
        *,
        positive_class: Label | None = None,
        threshold: float | None = None,
        strict: bool = False,
        include: Collection[FileInclude] = (),
        coverage: float = DEFAULT_COVERAGE,
        by: str | None = None,
        progress: Bar = None,
        **reading: Unpack[ReadKeywords],
    ) -> ScoringResult:
        """Save a table's rows with their predictions, as `output`: a .csv or .parquet file."""
        format, file = scored_format(output), OutputFile(output, table)
        options = {"strict": strict, "include": [*include], "coverage": coverage, "by": by}
        options |= _rule(positive_class, threshold)
        source = _source(table, with_index=True)
        with (
            self._work(progress).scored(_id(ref), source, _reading(reading), options) as job,
            self._api.stream("jobs", job["id"], "result", format=format) as chunks,
        ):
            file.save(chunks)
        return ScoringResult.model_validate(job["result"])

    def download_scored(self, job_id: str, output: str | PathLike[str]) -> None:
        """Save the file of a scoring job that is still on the server."""
        format, file = scored_format(output), OutputFile(output)
        with self._api.stream("jobs", job_id, "result", format=format) as chunks:
            file.save(chunks)

    # After launch

    @overload
    def drift(self, ref: Ref, *, hours: float | None = None) -> LiveDrift: ...

    @overload
    def drift(
        self, ref: Ref, table: Data, *, progress: Bar = None, **reading: Unpack[ReadKeywords]
    ) -> Drift: ...

    def drift(
        self,
        ref: Ref,
        table: Data = None,
        *,
        hours: float | None = None,
        progress: Bar = None,
        **reading: Unpack[ReadKeywords],
    ) -> Drift:
        """How a table, or else the last 24 `hours` of traffic, differs from training."""
        source = None if table is None else _source(table, with_index=True)
        found = self._work(progress).drift(_id(ref), source, _reading(reading), hours)
        return (LiveDrift if table is None else Drift).model_validate(found)

    def record(self, alias: str, id_column: str | None = None, days: float | None = None) -> Alias:
        """Keep an alias's rows and answers, at first for 90 `days`, for `outcomes` to join."""
        return Alias.model_validate(self._work().record(alias, id_column, days))

    def stop_recording(self, alias: str) -> Alias:
        return Alias.model_validate(self._work().stop_recording(alias))

    def outcomes(
        self,
        alias: str,
        labels: Data,
        *,
        id_column: str | None = None,
        label_column: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        repeats: Literal["last", "first", "all"] = "last",
        period: Period | None = None,
        progress: Bar = None,
        **reading: Unpack[ReadKeywords],
    ) -> OutcomesResult:
        """How right an alias's recorded answers were, from a table of ids and labels."""
        options: Json = {"id_column": id_column, "label_column": label_column, "repeats": repeats}
        options |= {"since": since, "until": until, "period": period}
        source = _source(labels, with_index=True)
        job = self._work(progress).outcomes(alias, source, _reading(reading), options)
        return OutcomesResult.model_validate(job["result"])

    def compare(
        self,
        refs: Sequence[Ref],
        table: Data,
        *,
        metric: MetricName = "log_loss",
        group_column: str | None = None,
        progress: Bar = None,
        **reading: Unpack[ReadKeywords],
    ) -> ComparisonResult:
        """Which model does best on a labelled table that none has learned from."""
        options = {"metric": metric, "group_column": group_column}
        ids = [*map(_id, [refs] if isinstance(refs, Ref) else refs)]
        source = _source(table, with_index=True)
        job = self._work(progress).compare(ids, source, _reading(reading), options)
        return ComparisonResult.model_validate(job["result"])

    def set_alias(
        self, alias: str, ref: Ref, *, force: bool = False, note: str | None = None
    ) -> Alias:
        """Create or move an alias. A move that would break its callers needs `force`."""
        check_alias_name(alias)
        moved = self._api.send("PUT", "aliases", alias, model_id=_id(ref), force=force, note=note)
        return Alias.model_validate(moved)

    def rollback(self, alias: str, *, note: str | None = None) -> Alias:
        """Undo an alias's latest move."""
        return Alias.model_validate(self._api.send("POST", "aliases", alias, "rollback", note=note))

    # What the server holds. Lists are whole, and newest first.

    def model(self, ref: Ref) -> ModelDetail:
        return ModelDetail.model_validate(self._api.get("models", _id(ref)))

    def models(self) -> list[ModelSummary]:
        return self._list(ModelSummary, "models")

    def datasets(self) -> list[DatasetSummary]:
        return self._list(DatasetSummary, "datasets")

    def aliases(self) -> list[Alias]:
        return self._list(Alias, "aliases")

    def history(self, alias: str) -> list[AliasMove]:
        return self._list(AliasMove, "aliases", alias, "history")

    def wait(self, job_id: str, *, progress: Bar = None) -> Job:
        """Follow a job to its end. An interrupt leaves it running."""
        job = follow(self._api, self._api.get("jobs", job_id), Watcher(progress))
        return Job.model_validate(job)

    def cancel(self, job_id: str) -> Job:
        return Job.model_validate(self._api.call("POST", "jobs", job_id, "cancel"))

    def delete(self, item: Ref | DatasetSummary | Job) -> None:
        """Delete a model, a dataset or a job, or the one that has this id."""
        if not is_id(name := _id(item)):
            raise WagwalshError(f"{quoted(name)} is not an id. For an alias, call delete_alias.")
        self._api.delete(COLLECTIONS[name.partition("_")[0]], name)

    def delete_alias(self, alias: str) -> None:
        """Its history and the rows that it recorded go too. Its model stays."""
        self._api.delete("aliases", alias)

    def _list(self, kind: type[Item], *path: str) -> list[Item]:
        items: list[Json] = []
        while True:
            page = self._api.get(*path, limit=PAGE_SIZE, offset=len(items))
            items += page["items"]
            if len(page["items"]) < PAGE_SIZE:
                return [*map(kind.model_validate, items)]

    def _work(self, progress: Bar = None) -> Workflows:
        return Workflows(self._api, Watcher(progress))


def _id(item: Ref | DatasetSummary | Job) -> str:
    if isinstance(item, str):
        return item
    if isinstance(item, ModelSummary | DatasetSummary | Job):
        return item.id
    is_local = isinstance(getattr(item, "model", item), Model)
    hint = " Send the Model to the server first, with upload_model." if is_local else ""
    raise WagwalshError(f"Expected an id or an alias, but got {type(item).__name__}.{hint}")


def _source(table: Data, with_index: bool = False) -> Source:
    if isinstance(table, DatasetSummary):
        return table.id
    if is_frame(table) or isinstance(table, dict):
        from wagwalsh.client.frames import parquet_file  # Only this needs Polars and pyarrow.

        return parquet_file(table, with_index)
    if is_source(table):
        return table
    raise TableError(
        f"Expected a DataFrame, a path or a file open for bytes, but got {type(table).__name__}."
    )


def _reading(keywords: ReadKeywords) -> Json:
    return _as_form(read_keywords(keywords))


def _as_form(options: ReadOptions) -> Json:
    return options.model_dump(mode="json", exclude_unset=True, exclude_none=True)


def _rule(positive_class: Label | None, threshold: float | None) -> Json:
    label = None if positive_class is None else cell_text(positive_class)
    return {"positive_class": label, "threshold": threshold}
