"""Run beside 0.1.0's client from openapi-generator, which wraps unions and joins lists."""

import os

import wagwalsh_client as api

url, key = os.environ["WAGWALSH_URL"], os.environ["WAGWALSH_API_KEY"]
client = api.ApiClient(api.Configuration(host=url, access_token=key))
jobs, models = api.JobsApi(client), api.ModelsApi(client)

dataset = api.DatasetsApi(client).upload_dataset(
    "iris.csv", header=True, names=[*"abcd", "kind"], missing=["-999", "-1"]
)
print(dataset.columns[0].name, dataset.columns[0].n_missing)
params = api.Params(api.WaggedSettings(n_members=8))
job = jobs.create_job(
    api.JobCreate(dataset_id=dataset.id, target="kind", algorithm="wagged_slp", params=params)
)
while job.status in ("queued", "running"):
    job = jobs.get_job(job.id, wait=30)
request = api.PredictRequest.from_dict({"rows": [{"a": 5.0, "b": 3.4, "c": 1.5, "d": 0.2}]})
print(api.PredictionsApi(client).predict(job.model_id, request).predictions[0].label)

for model in models.list_models().items:
    assert models.get_model(model.id).report
assert models.get_model_walsh("walsh").members
assert api.AliasesApi(client).list_aliases().items
print(sorted({job.kind for job in jobs.list_jobs(limit=1000).items}))
