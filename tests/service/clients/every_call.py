"""Run beside a generated Python client: each call outside /v2 sends and parses without loss."""

import importlib
import io
import json
import os
from pathlib import Path

from wagwalsh_client import AuthenticatedClient, models
from wagwalsh_client.types import File

client = AuthenticatedClient(
    os.environ["WAGWALSH_URL"], os.environ["WAGWALSH_API_KEY"], raise_on_unexpected_status=True
)
PATHS = json.loads(Path("openapi.json").read_text())["paths"]
TAGS = {call["operationId"]: call["tags"][0] for calls in PATHS.values() for call in calls.values()}
made = set()


def call(name, *path, **options):
    module = importlib.import_module(f"wagwalsh_client.api.{TAGS[name]}.{name}")
    reply = module.sync_detailed(*path, client=client, **options)
    assert reply.status_code < 300, (name, reply.content)
    if reply.content and reply.headers["content-type"] == "application/json":
        assert same(reply.parsed.to_dict(), json.loads(reply.content)), name
    elif reply.content:
        is_file = isinstance(reply.parsed, File)
        assert (
            reply.parsed.payload.getvalue() if is_file else reply.parsed.encode()
        ) == reply.content
    made.add(name)
    return reply.parsed


def same(parsed, sent):
    return json.dumps(parsed, sort_keys=True).replace("+00:00", "Z") == json.dumps(
        sent, sort_keys=True
    )


def finish(job):
    while job.status in ("queued", "running"):
        job = call("get_job", job.id, wait=30)
    assert job.status == "succeeded", job.error
    return job


table = call("get_sample", models.GetSampleName.IRIS).encode()
upload = models.DatasetUpload(
    file=File(io.BytesIO(table)),
    header=True,
    names=["a", "b", "c", "d", "kind"],
    missing=["0.2"],
    kinds=models.DatasetUploadKinds.from_dict({"b": "categorical"}),
)
dataset = call("upload_dataset", body=upload, idempotency_key="once")
assert [column.kind for column in dataset.columns[:2]] == ["numeric", "categorical"]
assert dataset.columns[3].n_missing == 29
call("update_dataset", dataset.id, body=models.DatasetUpdate.from_dict({"kinds": {"b": "numeric"}}))
call("get_dataset", dataset.id)

spec = {"dataset_id": dataset.id, "target": "kind", "cv_folds": 2}
paper = models.JobCreate(
    algorithm=models.JobCreateAlgorithm.WALSH_MLP,
    preset=models.JobCreatePreset.PAPER,
    params=models.WalshSettings(n_members=9),
    sweep=models.SweepGrid(n_hidden=[2], epochs=[1]),
    **spec,
)
walsh = finish(call("create_job", body=paper)).model_id
assert call("get_model", walsh).provenance.params["n_hidden"] == 64, "the preset was overridden"
call("get_model_walsh", walsh, pairs=True)
simple = models.JobCreate(algorithm=models.JobCreateAlgorithm.WAGGED_SLP, **spec)
wagged = finish(call("create_job", body=simple)).model_id
for name in ("get_model", "get_model_weights", "download_held_out", "download_onnx"):
    call(name, wagged)
copy = call("upload_model", body=models.ModelUpload(file=call("download_model_file", wagged)))

call("get_trade_off", wagged, positive_class="setosa")
choice = models.ThresholdChoice(positive_class="setosa", top_share=0.3)
decided = call("decide_model", wagged, body=choice)
finish(call("retrain_model", decided.id, body=models.RetrainingCreate(dataset_ids=[dataset.id])))

for model in (walsh, wagged):
    call("set_alias", "live", body=models.AliasUpdate(model_id=model))
record = models.AliasRecording(id_column="a")
assert call("set_alias", "live", body=models.AliasUpdate(record=record)).record.days == 90
for name in (
    "get_alias",
    "roll_back_alias",
    "get_alias_history",
    "get_model_schema",
    "get_model_drift",
):
    call(name, "live")
request = {
    "columns": list("abcd"),
    "data": [[5, 3.4, "1.5", None]],
    "include": list(models.PredictRequestIncludeItem),
}
answer = call("predict", "live", body=models.PredictRequest.from_dict(request)).predictions[0]
assert answer.members[0].classes
assert answer.warnings[0].column == "d"
tensor = {"name": "rows", "shape": [1, 4], "datatype": "FP64", "data": [5, 3.4, 1.5, 0.3]}
reply = call("v2_infer", wagged, body=models.InferenceRequest.from_dict({"inputs": [tensor]}))
assert reply.outputs[0].data == ["setosa"]

comparison = models.ComparisonCreate(dataset_id=dataset.id, models=[walsh, wagged])
assert isinstance(finish(call("compare_models", body=comparison)).result, models.ComparisonResult)
scoring = models.ScoringCreate(
    dataset_id=dataset.id,
    include=list(models.ScoringCreateIncludeItem),
    positive_class="setosa",
    by="a",
)
job = finish(call("score_dataset", "live", body=scoring))
assert isinstance(job.result, models.ScoringResult)
for file_format in models.GetJobResultFormat:
    call("get_job_result", job.id, format_=file_format)
call("cancel_job", job.id)
joined = finish(call("join_outcomes", "live", body=models.OutcomesCreate(dataset_id=dataset.id)))
assert joined.result.by_period[0].metrics.n_rows == joined.result.n_matched
for name in (
    "list_datasets",
    "list_jobs",
    "list_models",
    "list_aliases",
    "live",
    "serving",
    "ready",
    "get_metrics",
):
    call(name)
call("delete_job", job.id)
call("delete_alias", "live")
call("delete_model", copy.id)
call("delete_dataset", dataset.id)

print("Not called:", sorted(name for name in TAGS.keys() - made if TAGS[name] != "inference"))
