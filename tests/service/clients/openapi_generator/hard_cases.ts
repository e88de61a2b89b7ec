// What `check_hard_cases` expects.
import { openAsBlob } from "node:fs";
import * as api from "./wagwalsh";

const { WAGWALSH_URL: basePath, WAGWALSH_API_KEY: accessToken } = process.env;
const configuration = new api.Configuration({ basePath, accessToken });
const jobs = new api.JobsApi(configuration);
const models = new api.ModelsApi(configuration);

function shapeOf(result: api.JobResult): string {
  if ("labelCounts" in result) return "ScoringResult";
  return "differences" in result ? "ComparisonResult" : result.byPeriod && "OutcomesResult";
}

async function main() {
  const dataset = await new api.DatasetsApi(configuration).uploadDataset({
    file: await openAsBlob("commas.csv"),
    header: false,
    separator: ";",
    names: ["a,b", "größe", "y"],
    missing: ["1,000", "-1"],
    kinds: { "a,b": "categorical" },
  });
  const job = await jobs.createJob({
    jobCreate: {
      datasetId: dataset.id,
      target: "y",
      algorithm: "walsh_mlp",
      preset: "paper",
      params: { nHidden: 2 },
      seed: 2 ** 32 - 1,
      classWeight: { p: 2 },
    },
  });
  console.log((await jobs.cancelJob({ jobId: job.id })).id);

  const { items } = await jobs.listJobs({ kind: "all", limit: 1000 });
  const shapes = items.flatMap(({ kind, result }) => (result ? [`${kind}:${shapeOf(result)}`] : []));
  console.log([...new Set(shapes)].sort().join(" "));

  const reply = await new api.PredictionsApi(configuration).predict({
    ref: "accounts",
    // JavaScript has no such number.
    predictRequest: { rows: [{ account: "9007199254740993" }], positiveClass: "odd", threshold: 0.123456789012 },
  });
  console.log(`${reply.predictions[0].label} ${reply.decision?.threshold}`);

  console.log(`${(await models.downloadModelFile({ ref: "walsh" })).size}`);
  const scoring = items.find(({ kind }) => kind === "scoring")!;
  console.log(await (await jobs.getJobResult({ jobId: scoring.id, format: "parquet" })).slice(0, 4).text());

  await models.getModel({ ref: "walsh" });
  await models.getModelWalsh({ ref: "walsh", pairs: true });
  await models.getModelWeights({ ref: "wagged" });
  await models.getModelDrift({ ref: "wagged" });
  const aliases = new api.AliasesApi(configuration);
  for (const modelId of ["walsh", "wagged"]) await aliases.setAlias({ name: "moved", aliasUpdate: { modelId } });
  await aliases.rollBackAlias({ name: "moved" });
}

main();
