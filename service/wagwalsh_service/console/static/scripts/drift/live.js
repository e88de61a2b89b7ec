// The tab that sets a model's live traffic beside its training rows.

import { h } from "../ui/dom.js";
import { driftCard, driftDetails } from "./report.js";
import { liveDrift, overWindow } from "./state.js";
import { timelineCards } from "./timeline.js";

export const driftTab = ({ id }, signal) => overWindow((hours) => liveCards(id, hours, signal));

async function liveCards(id, hours, signal) {
  const drift = await liveDrift(id, hours.value, signal);
  const advice = {
    no_reference: h("a", { href: `#/models/${id}/retrain` }, "Retrain this model"),
    too_few_rows:
      "Try a longer window. Scored files do not count here: each one’s job shows its own drift.",
  }[drift.status];
  return [
    driftCard(drift, { title: "Live traffic", tools: hours, advice }),
    driftDetails(drift, timelineCards(drift, drift.periods)),
  ];
}
