// Upload, train, predict and read an error, with openapi-generator's `typescript-fetch` client.
import { openAsBlob } from "node:fs";
import * as api from "./wagwalsh";

const configuration = new api.Configuration({
  basePath: process.env.WAGWALSH_URL ?? "http://127.0.0.1:8000",
  accessToken: process.env.WAGWALSH_API_KEY,
});

async function main() {
  const dataset = await new api.DatasetsApi(configuration).uploadDataset({
    file: new File([await openAsBlob("iris.csv")], "iris.csv"),
    missing: ["-999", "-1"],
    kinds: { target: "categorical" },
  });
  console.log(`${dataset.nRows} rows, ${dataset.columns[0].nMissing} missing`);

  const jobs = new api.JobsApi(configuration);
  let job = await jobs.createJob({
    jobCreate: { datasetId: dataset.id, target: "target", algorithm: "walsh_mlp", params: { nHidden: 16 } },
  });
  while (job.status === "queued" || job.status === "running") {
    job = await jobs.getJob({ jobId: job.id, wait: 30 });
  }
  console.log(job.status);
  if (job.modelId === null) throw new Error(job.error ?? job.status);

  const row = { sepal_length: 5.0, sepal_width: null, petal_length: 1.5, petal_width: 0.2 };
  const reply = await new api.PredictionsApi(configuration).predict({
    ref: job.modelId,
    predictRequest: { rows: [row] },
  });
  console.log(reply.predictions[0].label);

  try {
    await jobs.createJob({ jobCreate: { datasetId: dataset.id, target: "species" } });
  } catch (error) {
    if (!(error instanceof api.ResponseError)) throw error;
    const problem = api.ProblemFromJSON(await error.response.json());
    console.log(`${problem.status} ${problem.detail}`);
  }
}

main();
