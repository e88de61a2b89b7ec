"""Upload, train, predict and read an error, with openapi-generator's `python` client."""

import os

import wagwalsh_client as api

configuration = api.Configuration(
    host=os.environ.get("WAGWALSH_URL", "http://127.0.0.1:8000"),
    access_token=os.environ.get("WAGWALSH_API_KEY"),
)
with api.ApiClient(configuration) as client:
    dataset = api.DatasetsApi(client).upload_dataset(
        "iris.csv", missing=["-999", "-1"], kinds={"target": "categorical"}
    )
    print(dataset.n_rows, "rows,", dataset.columns[0].n_missing, "missing")

    jobs = api.JobsApi(client)
    job = jobs.create_job(
        api.JobCreate(
            dataset_id=dataset.id, target="target", algorithm="walsh_mlp", params={"n_hidden": 16}
        )
    )
    while job.status in ("queued", "running"):
        job = jobs.get_job(job.id, wait=30)
    print(job.status)

    row = {"sepal_length": 5.0, "sepal_width": None, "petal_length": 1.5, "petal_width": 0.2}
    reply = api.PredictionsApi(client).predict(job.model_id, api.PredictRequest(rows=[row]))
    print(reply.predictions[0].label)

    try:
        jobs.create_job(api.JobCreate(dataset_id=dataset.id, target="species"))
    except api.ApiException as error:
        print(error.status, error.data.detail)
