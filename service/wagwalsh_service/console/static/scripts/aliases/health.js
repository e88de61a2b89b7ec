// Whether an alias's model is healthy, from its live traffic, its scored files and its late labels.

import { get } from "../api.js";
import { liveDrift } from "../drift/state.js";
import { isFall } from "../ui/parts.js";

const LATEST_JOBS = 12;

/** Jobs outlive an alias, so those of an earlier one with this name are left out. */
export async function finishedJobs({ name, created_at }, kind, signal) {
  const query = new URLSearchParams({ alias: name, kind, status: "succeeded", limit: LATEST_JOBS });
  const { items } = await get(`jobs?${query}`, signal);
  return items.filter((job) => new Date(job.created_at) >= new Date(created_at));
}

/** Only what the present model answered counts: an earlier one's faults left with it. */
export async function readHealth(alias, hours, signal) {
  const { model_id } = alias;
  const [live, scored, joined] = await Promise.all([
    liveDrift(model_id, hours, signal),
    finishedJobs(alias, "scoring", signal),
    finishedJobs(alias, "outcomes", signal),
  ]);
  const own = scored.filter((job) => job.model_id === model_id && job.result.drift?.predictions);
  // A file too small to judge must not hide what the one before it showed.
  const judged = own.filter((job) => job.result.drift.status !== "too_few_rows");
  const files = judged.length ? judged : own;
  const measured = joined.map((job) => outcomesOf(model_id, job)).filter(Boolean);
  // A handful of newer labels must not hide a fall.
  const real = measured.find(({ isJudged }) => isJudged) ?? measured[0];
  const drifts = [live, files[0]?.result.drift].filter(Boolean);
  const hasDrifted = drifts.some(({ status }) => status === "drifted");
  return { live, scored, files, joined, real, hasDrifted, ...judge(drifts, real, files[0]) };
}

function outcomesOf(modelId, job) {
  const own = job.result.by_model.find(({ model_id }) => model_id === modelId);
  return own && { job, metrics: own.metrics, isWorse: Boolean(own.fall), isJudged: own.is_judged };
}

/** Whether a scored file has labels, and they show a clear fall. */
export const hasFallen = ({ result }) => result.warnings.some(isFall);

/** The `state` is short enough for a badge. The worst news wins. */
function judge(drifts, real, file) {
  const any = (status) => drifts.some((drift) => drift.status === status);
  const verdict = (state, tone, meaning) => ({ state, tone, meaning });
  if (real?.isWorse)
    return verdict("Doing worse", "bad", "Late labels show it doing worse than in training.");
  if (file && hasFallen(file))
    return verdict(
      "Doing worse",
      "bad",
      "The latest file’s labels show it doing worse than in training.",
    );
  if (any("drifted"))
    return verdict("Drifted", "warning", "Its rows are no longer like those that it learned from.");
  if (any("ok")) {
    const labels = real?.isJudged
      ? "and late labels show no clear fall"
      : "though only late labels can show that its answers are right";
    return verdict("Healthy", "good", `Its rows are like those that it learned from, ${labels}.`);
  }
  if (any("no_reference"))
    return verdict(
      "No reference",
      "plain",
      "This model is too old to know its training rows. Retrain it to watch for drift.",
    );
  if (drifts.some(({ n_rows }) => n_rows))
    return verdict("Too few rows", "plain", "It has not answered enough rows to judge drift by.");
  return verdict(
    "No traffic",
    "plain",
    "This model has answered no rows in this window, and scored no file under this name.",
  );
}
