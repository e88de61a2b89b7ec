// Starting a job, and its state in words.

import { call } from "../api.js";
import { quoted, roundPercent, whole } from "../format.js";
import { go } from "../router.js";
import { linkWith } from "../ui/choices.js";
import { badge } from "../ui/parts.js";

const STATUSES = {
  queued: ["Queued", "plain"],
  running: ["Running", "accent"],
  succeeded: ["Succeeded", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
};

export const statusBadge = ({ status }) => badge(...STATUSES[status]);

export const isUnfinished = ({ status }) => status === "queued" || status === "running";

/** Rounded down, so that a job that is still running never shows 100%. */
const percentDone = ({ progress: { done, total } }) =>
  total ? roundPercent(Math.floor((100 * done) / total) / 100) : null;

function timeLeft(seconds) {
  const [size, unit] = seconds < 90 ? [1, "s"] : seconds < 5400 ? [60, "min"] : [3600, "h"];
  return `about ${whole(Math.round(seconds / size))} ${unit} left`;
}

/** A queued job's place, or a running one's share and time left, as far as they are known. */
export function outlook(job) {
  const { queue_position: place, seconds_left: seconds } = job.progress;
  if (place) return place === 1 ? "next in line" : `number ${place} in line`;
  if (job.status !== "running") return null;
  return [percentDone(job), seconds && timeLeft(seconds)].filter(Boolean).join(", ");
}

export const jobTitle = ({ kind, spec, alias }) =>
  ({
    training: `${spec.dataset_ids ? "Retraining" : "Training"} for ${quoted(spec.target)}`,
    scoring: alias ? `Scoring a file with ${quoted(alias)}` : "Scoring a file",
    outcomes: `Outcomes of ${quoted(alias)}`,
    comparison: `Comparing ${spec.models?.length} models`,
  })[kind];

/** To the table of a training job or a model, with its choices made. */
export const trainAgainLink = ({ id, dataset_id }) =>
  linkWith(`/datasets/${dataset_id}`, { from: id });

/** Opens the job's page, unless the user has left the one that `signal` belongs to. */
export async function startJob(path, body, signal) {
  const job = await call("POST", path, { body });
  if (!signal.aborted) go(`/jobs/${job.id}`);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
