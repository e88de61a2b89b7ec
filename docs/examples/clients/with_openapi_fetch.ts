// Upload, train, predict and read two errors, with types from `openapi-typescript`.
import { openAsBlob } from "node:fs";
import createClient from "openapi-fetch";
import type { components, paths } from "./wagwalsh.js";

const client = createClient<paths>({
  baseUrl: process.env.WAGWALSH_URL ?? "http://127.0.0.1:8000",
  headers: { Authorization: `Bearer ${process.env.WAGWALSH_API_KEY ?? "none"}` },
});

function ok<T>(reply: { data?: T; error?: components["schemas"]["Problem"] }): T {
  if (reply.data === undefined) throw new Error(reply.error?.detail);
  return reply.data;
}

const form = new FormData();
form.set("file", await openAsBlob("iris.csv"), "iris.csv");
const dataset = ok(await client.POST("/v1/datasets", { body: { file: "" }, bodySerializer: () => form }));
console.log(`${dataset.n_rows} rows`);

let job = ok(
  await client.POST("/v1/jobs", {
    body: { dataset_id: dataset.id, target: "target", algorithm: "wagged_slp", params: { n_members: 16 } },
  }),
);
while (job.status === "queued" || job.status === "running") {
  const params = { path: { job_id: job.id }, query: { wait: 30 } };
  job = ok(await client.GET("/v1/jobs/{job_id}", { params }));
}
console.log(job.status);
if (job.model_id === null) throw new Error(job.error ?? job.status);

const { predictions } = ok(
  await client.POST("/v1/models/{ref}/predict", {
    params: { path: { ref: job.model_id } },
    body: { rows: [{ sepal_length: 5.0, sepal_width: 3.4, petal_length: 1.5, petal_width: 0.2 }] },
  }),
);
console.log(predictions[0].label);

// One error shape serves a field out of range and a column that does not exist.
for (const mistake of [{ target: "target", cv_folds: 1 }, { target: "species" }]) {
  const { error } = await client.POST("/v1/jobs", { body: { dataset_id: dataset.id, ...mistake } });
  if (error) console.log(error.status, `[${error.errors.map((each) => each.field)}]`, error.detail);
}
