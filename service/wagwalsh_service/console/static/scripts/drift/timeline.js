// The labels' shares and the expected accuracy, over time.

import { timeCard } from "../charts/timeline.js";
import { briefMoment, quoted } from "../format.js";
import { mostChanged } from "./report.js";

const PLOTTED_CLASSES = 5;

/** A scored file, in the shape of a period of live traffic. */
export const asPeriod = ({ created_at, result: { drift } }) => ({
  start: created_at,
  n_rows: drift.n_rows,
  label_shares: Object.fromEntries(drift.predictions.classes.map(({ label, now }) => [label, now])),
  expected_accuracy: drift.expected_accuracy.value,
});

export function timelineCards({ predictions, expected_accuracy: expected }, periods) {
  if (!predictions || !periods.some(({ n_rows }) => n_rows)) return [];
  const { classes } = predictions;
  // Of two classes, one says it all.
  const shown =
    classes.length === 2
      ? classes.toSorted((a, b) => a.training - b.training).slice(0, 1)
      : mostChanged(classes, PLOTTED_CLASSES);
  const times = periods.map(({ start, n_rows }) => ({ label: briefMoment(start), n_rows }));
  const shares = ({ label, training }) => ({
    label,
    values: periods.map(({ n_rows, label_shares }) => (n_rows ? label_shares[label] : null)),
    reference: training,
  });
  const which =
    shown.length === 1
      ? `The share of rows labelled ${quoted(shown[0].label)}`
      : `The share of ${shown.length < classes.length ? "the labels that moved most" : "each label"}`;
  const accuracy = {
    label: "Expected accuracy",
    values: periods.map(({ expected_accuracy }) => expected_accuracy),
    reference: expected.held_out,
  };
  return [
    timeCard("Labels over time", {
      hint: `${which}. Dashes mark the share of held-out rows.`,
      times,
      series: shown.map(shares),
    }),
    timeCard("Expected accuracy over time", {
      hint: "An estimate that needs no labels. Dashes mark the held-out accuracy.",
      times,
      series: [accuracy],
    }),
  ];
}
