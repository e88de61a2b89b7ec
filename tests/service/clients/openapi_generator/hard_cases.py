"""What `check_hard_cases` expects. It also parses a reply of each shape, without loss."""

import json
import os

import wagwalsh_client as api

url, key = os.environ["WAGWALSH_URL"], os.environ["WAGWALSH_API_KEY"]
client = api.ApiClient(api.Configuration(host=url, access_token=key))
jobs, models, aliases = api.JobsApi(client), api.ModelsApi(client), api.AliasesApi(client)
predictions = api.PredictionsApi(client)


def plain(value):
    """Without nulls, which a client may add or leave out, and with one spelling of UTC."""
    if isinstance(value, dict):
        return {name: plain(each) for name, each in value.items() if each is not None}
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.replace("+00:00", "Z") if isinstance(value, str) else value


def whole(reply):
    assert plain(json.loads(reply.data.to_json())) == plain(json.loads(reply.raw_data))
    return reply.data


dataset = whole(
    api.DatasetsApi(client).upload_dataset_with_http_info(
        "commas.csv",
        header=False,
        separator=";",
        names=["a,b", "größe", "y"],
        missing=["1,000", "-1"],
        kinds={"a,b": "categorical"},
    )
)
spec = {
    "dataset_id": dataset.id,
    "target": "y",
    "algorithm": "walsh_mlp",
    "preset": "paper",
    "params": {"n_hidden": 2},
    "seed": 2**32 - 1,
    "class_weight": {"p": 2},
}
assert api.JobCreate(**spec).to_dict() == spec
print(jobs.cancel_job(jobs.create_job(api.JobCreate.from_dict(spec)).id).id)

listed = whole(jobs.list_jobs_with_http_info(kind="all", limit=1000))
ended = [job for job in listed.items if job.result]
print(*sorted({f"{job.kind}:{type(job.result.actual_instance).__name__}" for job in ended}))

request = api.PredictRequest(
    rows=[{"account": 2**53 + 1}],
    positive_class="odd",
    threshold=0.123456789012,
    include=["members", "agreement", "interval", "conformal", "contributions"],
)
reply = whole(predictions.predict_with_http_info("accounts", request))
print(reply.predictions[0].label, reply.decision.threshold)

file = models.download_model_file("walsh")
print(len(file))
scoring = next(job for job in ended if job.kind == "scoring")
print(jobs.get_job_result(scoring.id, format="parquet")[:4].decode())

assert b"prediction" in jobs.get_job_result(scoring.id)
assert models.download_held_out("walsh").count("\n") == 151
assert models.get_model_schema("walsh")["properties"]
copy = whole(models.upload_model_with_http_info(("walsh.safetensors", file)))
whole(models.get_model_with_http_info("wagged"))
whole(models.get_model_weights_with_http_info("wagged"))
whole(models.get_model_walsh_with_http_info("walsh", pairs=True))
whole(models.get_model_drift_with_http_info("wagged"))
whole(models.get_trade_off_with_http_info("wagged", "yes"))
tensor = api.InputTensor(name="account", shape=[1], datatype="INT64", data=[2**53 + 1])
inferred = api.InferenceApi(client).v2_infer("accounts", api.InferenceRequest(inputs=[tensor]))
assert inferred.outputs[0].data == ["odd"]

aliases.set_alias("moved", api.AliasUpdate(model_id="walsh", record={"id_column": "customer"}))
assert aliases.set_alias("moved", api.AliasUpdate.from_dict({"model_id": copy.id})).record
assert aliases.set_alias("moved", api.AliasUpdate(stop_recording=True)).record is None
assert aliases.roll_back_alias("moved").model_id != copy.id
assert aliases.get_alias_history("moved").items[0].action == "rollback"
