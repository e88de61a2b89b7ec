// A model's first tab: the verdict, and the evidence from held-out rows.

import { barPlot } from "../charts/bars.js";
import { line, unitPlot, zip } from "../charts/lines.js";
import { faded, plotCard } from "../charts/plot.js";
import { brief, counted, decimal, percent, points, quoted, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { classesCard, confusionCard } from "./confusion.js";
import { metricsTable, verdict } from "./verdict.js";

const SHOWN_COLUMNS = 10;

export function reportTab({ metrics, warnings, decision, report }) {
  const { validation } = report;
  return [
    verdict(metrics, {
      rows: validation.seen ? `rows with a new ${quoted(validation.column)}` : undefined,
      warnings,
      decision,
      method: method(validation),
      beside: otherRows(metrics, validation),
    }),
    h(
      "div.grid",
      confusionCard(metrics),
      rocCard(report.roc, metrics),
      calibrationCard(report.calibration),
      importanceCard(report.importance),
    ),
    classesCard(metrics),
  ];
}

function method({ method: kind, column, n_folds }) {
  if (kind === "time") return `each predicted from earlier values of ${quoted(column)}`;
  const folds = `by ${n_folds}-fold cross-validation`;
  return kind === "group" ? `${folds} that keeps each ${quoted(column)} together` : folds;
}

/** The headline's figures, beside those of rows that were held out in other ways. */
function otherRows(metrics, { column, seen, unseen, latest, periods }) {
  const span = ({ start, end }) => `${start} to ${end}`;
  const others = [
    seen && [`A ${quoted(seen.column)} already seen`, seen.metrics],
    unseen && [`A new ${quoted(unseen.column)}`, unseen.metrics],
    latest && [`The latest by ${quoted(latest.column)}: ${span(latest)}`, latest.metrics],
    ...(periods ?? []).map((period) => [span(period), period.metrics]),
  ].filter(Boolean);
  if (!others.length) return null;
  const headline = [seen ? `A new ${quoted(column)}` : "All held-out rows", metrics];
  return metricsTable("Figures on other rows", "Measured on", [headline, ...others]);
}

export const rocPoints = (curve) => zip(curve.false_positive_rate, curve.true_positive_rate);

export const rocPlot = (lines, heading) =>
  unitPlot({
    label: "ROC curve",
    lines,
    xTitle: "False alarms (false positive rate)",
    yTitle: "Rows found (true positive rate)",
    diagonal: "Guessing",
    describe: (item) => [
      heading(item),
      `Finds ${percent(item.raw.y)}, with ${percent(item.raw.x)} false alarms`,
    ],
  });

function rocCard(curves, metrics) {
  if (!curves.length) return null;
  const aucs = new Map(metrics.per_class.map(({ label, auc }) => [label, auc]));
  const weakestFirst = curves.toSorted((a, b) => aucs.get(a.label) - aucs.get(b.label));
  const option = ({ label }, at) => [at, `${label} (AUC ${decimal(aucs.get(label))})`];
  const choice = select(weakestFirst.map(option), {
    className: "small",
    "aria-label": "Class of the ROC curve",
  });
  function build() {
    const chosen = weakestFirst[choice.value];
    const ordered = [chosen, ...curves.filter((curve) => curve !== chosen)];
    const lines = (theme) =>
      ordered.map((curve) =>
        curve === chosen
          ? line(rocPoints(curve), theme.first, {
              fill: curves.length > 1 ? false : "origin",
              backgroundColor: faded(theme.first, 0.08),
            })
          : line(rocPoints(curve), faded(theme.faint, 0.45), { borderWidth: 1 }),
      );
    const others = curves.length > 1 ? " (other classes are grey)" : "";
    return {
      hint: `The nearer the curve is to the top left corner, the better ${quoted(chosen.label)} is told from the rest${others}. The area under it (AUC) is ${decimal(aucs.get(chosen.label))}.`,
      chart: rocPlot(lines, ({ datasetIndex }) => ordered[datasetIndex].label),
      titles: ["Threshold", "False alarms", "Rows found"],
      rows: rocPoints(chosen).map(({ x, y }, at) => [
        decimal(chosen.threshold[at]),
        percent(x),
        percent(y),
      ]),
    };
  }
  return plotCard("ROC curve", build, curves.length > 1 ? [choice] : []);
}

function calibrationCard({ label, predicted, observed, n_rows, error }) {
  const largest = Math.max(...n_rows);
  const pointRadius = n_rows.map((count) => 2.5 + 5 * Math.sqrt(count / largest));
  const subject = label === null ? "the likeliest class" : quoted(label);
  return plotCard("Calibration", () => ({
    hint: `On the dashed line, ${subject} comes true as often as the model says; the mean gap is ${points(error)} points.`,
    chart: unitPlot({
      label: "Calibration curve",
      lines: (theme) => [line(zip(predicted, observed), theme.first, { pointRadius })],
      xTitle: "Stated probability",
      yTitle: "How often it was true",
      diagonal: "Perfect calibration",
      describe: ({ raw, dataIndex }) => [
        counted(n_rows[dataIndex], "row"),
        `Stated ${percent(raw.x)}, true ${percent(raw.y)}`,
      ],
    }),
    titles: ["Stated", "True", "Rows"],
    rows: predicted.map((stated, at) => [
      percent(stated),
      percent(observed[at]),
      whole(n_rows[at]),
    ]),
  }));
}

function importanceCard(columns) {
  if (!columns.length) return null;
  const bar = ({ column, importance, standard_error }) => ({
    label: column,
    value: importance,
    spread: standard_error,
  });
  const cut =
    columns.length > SHOWN_COLUMNS ? ` (the top ${SHOWN_COLUMNS} of ${whole(columns.length)})` : "";
  return plotCard("Column importance", () => ({
    hint: `The longer a bar, the more the model loses when that column is shuffled${cut}.`,
    chart: barPlot({
      label: "Column importance",
      bars: columns.slice(0, SHOWN_COLUMNS).map(bar),
      axisTitle: "Rise in log loss",
      height: 300,
    }),
    titles: ["Column", "Rise in log loss", "Standard error"],
    rows: columns.map((entry) => [
      entry.column,
      brief(entry.importance),
      brief(entry.standard_error),
    ]),
  }));
}
