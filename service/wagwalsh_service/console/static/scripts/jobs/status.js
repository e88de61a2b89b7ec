// A job's state, in words.

import { quoted, roundPercent } from "../format.js";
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

export const jobTitle = ({ kind, spec }) =>
  kind === "training" ? `Training for ${quoted(spec.target)}` : "Scoring a file";

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
