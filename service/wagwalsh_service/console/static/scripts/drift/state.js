// Drift in a word, and the window that live traffic is read over.

import { get } from "../api.js";
import { remember } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { deferred } from "../ui/states.js";

const STATES = {
  ok: ["No drift", "good"],
  drifted: ["Drifted", "warning"],
  too_few_rows: ["Too few rows", "plain"],
  no_reference: ["No reference", "plain"],
};
const WINDOWS = [
  [1, "The last hour"],
  [24, "The last 24 hours"],
  [7 * 24, "The last 7 days"],
  [30 * 24, "The last 30 days"],
  [90 * 24, "The last 90 days"],
];
export const DEFAULT_HOURS = 24;

/** Its words and its tone. A job of the first release measured no drift. */
export function driftState(drift) {
  if (!drift) return ["Not measured", "plain"];
  return drift.status === "too_few_rows" && !drift.n_rows
    ? ["No traffic", "plain"]
    : STATES[drift.status];
}

/** Shows what `build(hours)` resolves to, and again whenever that list of windows changes. */
export function overWindow(build) {
  const slot = deferred(async () => {
    const properties = { value: DEFAULT_HOURS, className: "small", "aria-label": "Window" };
    const { hours } = remember({ hours: select(WINDOWS, properties) });
    hours.onchange = async () => {
      await slot.reload();
      slot.querySelector("[aria-label=Window]")?.focus();
    };
    return h("div.stack", await build(hours));
  });
  return slot;
}

export const liveDrift = (modelId, hours, signal) =>
  get(`models/${modelId}/drift?hours=${hours}`, signal);
