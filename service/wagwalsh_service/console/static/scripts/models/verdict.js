// The plain answer to "is this model any good?"

import { decimal, percent, points, quoted, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { facts, isSerious, leftOutNote, notices, shares } from "../ui/parts.js";
import { table } from "../ui/table.js";

/** Each metric's key, name, format, and whether more of it is better. */
export const METRICS = [
  ["accuracy", "Accuracy", percent, true],
  ["balanced_accuracy", "Balanced accuracy", percent, true],
  ["auc", "AUC", decimal, true],
  ["average_precision", "Average precision", decimal, true],
  ["log_loss", "Log loss", decimal, false],
];

// Rows that all did alike give an error of 0, however few they are. Shown, it would claim certainty.
const MIN_ERROR = 1e-9;

export function withError(metrics, key, format) {
  const error = metrics.standard_errors[key];
  const spread = error > MIN_ERROR ? ` ± ${(format === percent ? points : decimal)(error)}` : "";
  return [format(metrics[key]), h("span.note", spread)];
}

/** A row of figures for each pair of a name and its metrics. */
export function metricsTable(label, heading, entries) {
  const figure = (title, cell, look = "number") => ({ title, look, cell: ([, own]) => cell(own) });
  const columns = [
    { title: heading, cell: ([name]) => h("div.row-name", name) },
    figure("Rows", ({ n_rows }) => whole(n_rows)),
    figure("Accuracy", (own) => h("span.wraps", withError(own, "accuracy", percent))),
    figure("Baseline", ({ baseline_accuracy }) => percent(baseline_accuracy)),
    figure("AUC", ({ auc }) => decimal(auc), "number minor"),
    figure("Log loss", ({ log_loss }) => decimal(log_loss), "number minor"),
  ];
  return table(label, columns, entries);
}

export function verdict(metrics, options) {
  const { rows = "held-out rows", warnings = [], method, decision, beside, isDoubtful } = options;
  const { accuracy, baseline_accuracy: baseline } = metrics;
  const isNoBetter =
    accuracy <= baseline || warnings.some(({ code }) => code === "no_better_than_baseline");
  const { hasThreshold = typeof decision?.threshold === "number" } = options;
  const excuse = hasThreshold
    ? " A threshold may give up accuracy on purpose: see recall and precision by class."
    : "";
  const standing = isNoBetter
    ? `That is no ${accuracy > baseline ? "clear gain on" : "better than"} always answering the commonest class.${excuse}`
    : `That is ${points(accuracy - baseline)} points better than always answering the commonest class.`;
  const lead = h(
    "div",
    h("h2.headline", "Right on ", h("strong", percent(accuracy)), ` of ${rows}`),
    h("p.standing", standing),
  );
  const bars = shares([
    { label: "This model", share: accuracy },
    { label: "Baseline", share: baseline, muted: true },
  ]);
  const stats = METRICS.map(([key, name, format]) => [name, withError(metrics, key, format)]);
  return h(
    isNoBetter || isDoubtful ? "section.card.verdict.warning" : "section.card.verdict",
    { "aria-label": "Verdict" },
    h("div.verdict-lead", lead, bars),
    notices(warnings.filter(isSerious)),
    decision && decisionNote(decision),
    facts(stats, "stats"),
    beside,
    h(
      "p.note",
      `Measured on ${whole(metrics.n_rows)} rows${method ? `, ${method}` : ""}. ± is one standard error. `,
      leftOutNote(warnings, "identifiers, constants or text that did not help"),
    ),
  );
}

/** Says how labels are chosen, where that is not simply the likeliest class. */
export function decisionNote({ positive_class, threshold, class_weight }) {
  const say = (message) => notices([{ message }], "plain");
  if (threshold !== null && threshold !== undefined) {
    return say(
      `The label is ${quoted(positive_class)} whenever its probability is at least ${Number(threshold.toPrecision(4))}.`,
    );
  }
  return class_weight
    ? say("The label is the class with the highest probability times its class weight.")
    : null;
}
