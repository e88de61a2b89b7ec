// Starting a job, and its state in words.

import { call } from "../api.js";
import { quoted, roundPercent } from "../format.js";
import { go } from "../router.js";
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
export const percentDone = ({ progress: { done, total } }) =>
  total ? roundPercent(Math.floor((100 * done) / total) / 100) : null;

export const jobTitle = ({ kind, spec, alias }) =>
  ({
    training: `${spec.dataset_ids ? "Retraining" : "Training"} for ${quoted(spec.target)}`,
    scoring: alias ? `Scoring a file with ${quoted(alias)}` : "Scoring a file",
    outcomes: `Outcomes of ${quoted(alias)}`,
    comparison: `Comparing ${spec.models?.length} models`,
  })[kind];

/** Opens the job's page, unless the user has left the one that `signal` belongs to. */
export async function startJob(path, body, signal) {
  const job = await call("POST", path, { body });
  if (!signal.aborted) go(`/jobs/${job.id}`);
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
