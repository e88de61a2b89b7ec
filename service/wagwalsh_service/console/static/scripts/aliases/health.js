// Whether an alias's model is healthy, from its live traffic, its scored files and its late labels.

import { get } from "../api.js";
import { liveDrift } from "../drift/state.js";

const LATEST_JOBS = 12;

export async function finishedJobs(name, kind, signal, limit = LATEST_JOBS) {
  const query = new URLSearchParams({ alias: name, kind, status: "succeeded", limit });
  return (await get(`jobs?${query}`, signal)).items;
}

/** Only what the present model answered counts: an earlier one's faults left with it. */
export async function readHealth({ name, model_id }, hours, signal) {
  const [live, scored, joined] = await Promise.all([
    liveDrift(model_id, hours, signal),
    finishedJobs(name, "scoring", signal),
    finishedJobs(name, "outcomes", signal),
  ]);
  const files = scored.filter((job) => job.model_id === model_id && job.result.drift?.predictions);
  const real = joined.map((job) => outcomesOf(model_id, job)).find(Boolean);
  const drifts = [live, files[0]?.result.drift].filter(Boolean);
  return { live, scored, files, joined, real, ...judge(drifts, real) };
}

function outcomesOf(modelId, job) {
  const { by_model, warnings } = job.result;
  const own = by_model.find(({ model_id }) => model_id === modelId);
  const isWorse = warnings.some(
    ({ code, message }) => code === "worse_than_training" && message.includes(modelId),
  );
  // Labels of one class cannot be set beside the held-out rows.
  const isJudged = !warnings.some(({ code }) => code === "one_class");
  return own && { job, metrics: own.metrics, isWorse, isJudged };
}

/** The `state` is short enough for a badge. The worst news wins. */
function judge(drifts, real) {
  const any = (status) => drifts.some((drift) => drift.status === status);
  const verdict = (state, tone, meaning) => ({ state, tone, meaning });
  if (real?.isWorse)
    return verdict("Doing worse", "bad", "Late labels show it doing worse than in training.");
  if (any("drifted"))
    return verdict("Drifted", "warning", "Its rows are no longer like those that it learned from.");
  if (any("ok")) {
    const labels = real?.isJudged
      ? "and late labels show no clear fall"
      : "though only late labels can show that its answers are right";
    return verdict("Healthy", "good", `Its rows are like those that it learned from, ${labels}.`);
  }
  if (any("no_reference"))
    return verdict("No reference", "plain", "This model is too old to know its training rows. Retrain it to watch for drift.");
  if (drifts.some(({ n_rows }) => n_rows))
    return verdict("Too few rows", "plain", "It has not answered enough rows to judge drift by.");
  return verdict("No traffic", "plain", "This model has answered no rows in this window, and scored no file under this name.");
}
