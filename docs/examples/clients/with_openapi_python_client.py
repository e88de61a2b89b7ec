"""Upload, train, predict and read two errors, with a client from `openapi-python-client`."""

import os
from pathlib import Path

from wagwalsh_client import AuthenticatedClient, models
from wagwalsh_client.api.datasets import upload_dataset
from wagwalsh_client.api.jobs import create_job, get_job
from wagwalsh_client.api.predictions import predict
from wagwalsh_client.types import File

url = os.environ.get("WAGWALSH_URL", "http://127.0.0.1:8000")
key = os.environ.get("WAGWALSH_API_KEY", "none")  # A server with no key ignores it.

with AuthenticatedClient(url, token=key) as client, Path("iris.csv").open("rb") as table:
    upload = models.DatasetUpload(file=File(table, file_name="iris.csv"))
    dataset = upload_dataset.sync(client=client, body=upload)
    print(dataset.n_rows, "rows")

    spec = models.JobCreate(
        dataset_id=dataset.id,
        target="target",
        algorithm=models.JobCreateAlgorithm.WAGGED_SLP,
        params=models.WaggedSettings(n_members=16),
    )
    job = create_job.sync(client=client, body=spec)
    while job.status in ("queued", "running"):
        job = get_job.sync(job.id, client=client, wait=30)
    print(job.status)

    row = {"sepal_length": 5.0, "sepal_width": 3.4, "petal_length": 1.5, "petal_width": 0.2}
    request = models.PredictRequest.from_dict({"rows": [row]})
    print(predict.sync(job.model_id, client=client, body=request).predictions[0].label)

    # One error shape serves a field out of range and a column that does not exist.
    for mistake in ({"target": "target", "cv_folds": 1}, {"target": "species"}):
        problem = create_job.sync(
            client=client, body=models.JobCreate(dataset_id=dataset.id, **mistake)
        )
        print(problem.status, [error.field for error in problem.errors], problem.detail)
