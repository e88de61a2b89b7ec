// A job's state, in words.

import { quoted } from "../format.js";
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

export const shareDone = ({ progress }) => (progress.total ? progress.done / progress.total : null);

export const jobTitle = ({ kind, spec }) =>
  kind === "training" ? `Training for ${quoted(spec.target)}` : "Scoring a file";

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
