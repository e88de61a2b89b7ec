"""Run beside 0.1.0's client from openapi-python-client: it parses all that the server lists."""

import os

from wagwalsh_client import AuthenticatedClient, models
from wagwalsh_client.api.aliases import get_alias_history, list_aliases
from wagwalsh_client.api.datasets import get_dataset, list_datasets
from wagwalsh_client.api.jobs import list_jobs
from wagwalsh_client.api.models import get_model, get_model_walsh, get_model_weights, list_models
from wagwalsh_client.api.predictions import predict

client = AuthenticatedClient(os.environ["WAGWALSH_URL"], os.environ["WAGWALSH_API_KEY"])

for dataset in list_datasets.sync(client=client).items:
    assert get_dataset.sync(dataset.id, client=client).columns
for model in list_models.sync(client=client).items:
    assert get_model.sync(model.id, client=client).report
for alias in list_aliases.sync(client=client).items:
    assert get_alias_history.sync(alias.name, client=client).items
assert isinstance(get_model_weights.sync("wagged", client=client), models.WeightsView)
assert isinstance(get_model_walsh.sync("walsh", client=client), models.WalshView)
row = {"age": 34, "income": None, "plan": "new", "floor": "2", "joined": "2024-03-01"}
request = {"rows": [row], "include": list(models.PredictRequestIncludeItem)}
for alias in ("wagged", "walsh"):
    reply = predict.sync(alias, client=client, body=models.PredictRequest.from_dict(request))
    assert reply.predictions[0].contributions
jobs = list_jobs.sync(client=client, limit=1000).items
assert {type(job.result) for job in jobs if job.kind == "scoring"} == {models.ScoringResult}
print(sorted({job.kind.value for job in jobs}))
