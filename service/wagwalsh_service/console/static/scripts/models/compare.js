// A few models side by side.

import { datasetNames, get } from "../api.js";
import { barPlot } from "../charts/bars.js";
import { line } from "../charts/lines.js";
import { plotCard } from "../charts/plot.js";
import {
  algorithmOf,
  bytes,
  decimal,
  percent,
  points,
  quoted,
  roundPercent,
  shortId,
  whole,
} from "../format.js";
import { h } from "../ui/dom.js";
import { badge, card, isSerious, notices, page } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { figures } from "../ui/table.js";
import { rocPlot, rocPoints } from "./report.js";
import { METRICS, withError } from "./verdict.js";

export const MAX_COMPARED = 6;

export async function comparePage({ query, signal }) {
  const head = { title: "Compare models", parent: { href: "#/models", label: "Models" } };
  const ids = [...new Set(query.getAll("id"))].slice(0, MAX_COMPARED);
  if (ids.length < 2) {
    const list = h("a.button.primary", { href: "#/models" }, "Go to the models");
    return page(head, empty("Nothing to compare", "Pick two or more models in the list.", list));
  }
  const [names, ...models] = await Promise.all([
    datasetNames(signal),
    ...ids.map((id) => get(`models/${encodeURIComponent(id)}`, signal)),
  ]);
  const task = ({ provenance, target, report: { validation } }) =>
    JSON.stringify([
      provenance.dataset_hash,
      provenance.n_rows,
      target,
      validation.method,
      validation.column,
    ]);
  const areAlike = new Set(models.map(task)).size === 1;
  const message =
    "These models differ in table, target or way of holding out rows, so a higher figure does not make one the better model.";
  return page(
    head,
    !areAlike && notices([{ message }]),
    figuresCard(models, names, areAlike),
    h("div.grid", accuracyCard(models), areAlike && curvesCard(models)),
  );
}

function figuresCard(models, names, areAlike) {
  const row = (name, cell) => [name, ...models.map(cell)];
  const metricRow = ([key, name, format, isMoreBetter]) => {
    const values = models.map(({ metrics }) => metrics[key]).filter((value) => value !== null);
    const best = isMoreBetter ? Math.max(...values) : Math.min(...values);
    return row(name, ({ metrics }) =>
      h(
        areAlike && metrics[key] === best ? "strong.best" : "span",
        withError(metrics, key, format),
      ),
    );
  };
  const rows = [
    row("Algorithm", algorithmOf),
    row("Predicts", ({ target }) => target),
    row("Table", ({ dataset_id }) => names.get(dataset_id) ?? "Not stored"),
    ...METRICS.map(metricRow),
    row("Baseline accuracy", ({ metrics }) => percent(metrics.baseline_accuracy)),
    row("Columns", ({ features }) => whole(features.length)),
    row("Members", ({ n_members }) => whole(n_members)),
    row("File size", ({ size_bytes }) => bytes(size_bytes)),
    row("Warnings", ({ warnings }) => whole(warnings.filter(isSerious).length)),
    row("Aliases", ({ aliases }) =>
      aliases.length ? aliases.map((name) => [" ", badge(name, "accent")]) : "None",
    ),
  ];
  const titles = [
    "Model",
    ...models.map(({ id }) => h("a", { href: `#/models/${id}` }, shortId(id))),
  ];
  const hint = `${areAlike ? "The best of each metric is in blue. " : ""}A gap smaller than the ± figures may be chance.`;
  return card({ title: "Side by side", hint }, figures("Side by side", titles, rows));
}

function accuracyCard(models) {
  const bars = models.map(({ id, metrics }, at) => ({
    label: shortId(id),
    value: metrics.accuracy,
    spread: metrics.standard_errors.accuracy,
    colour: at,
  }));
  return plotCard("Held-out accuracy", () => ({
    hint: "Longer is better, and models whose whiskers overlap are hard to tell apart.",
    chart: barPlot({
      label: "Held-out accuracy",
      bars,
      axisTitle: "Accuracy",
      format: percent,
      tickFormat: roundPercent,
      height: 300,
    }),
    titles: ["Model", "Accuracy", "Standard error"],
    rows: bars.map(({ label, value, spread }) => [label, percent(value), points(spread)]),
  }));
}

function curvesCard(models) {
  const label = models[0].report.roc[0]?.label;
  if (!models.every(({ report: { roc } }) => roc.length === 1 && roc[0].label === label))
    return null;
  const lines = ({ series }) =>
    models.map(({ id, report }, at) =>
      line(rocPoints(report.roc[0]), series[at], { label: shortId(id) }),
    );
  return plotCard("ROC curves", () => ({
    hint: `The model whose curve is nearest the top left corner is best at telling ${quoted(label)} from the rest.`,
    chart: rocPlot(lines, ({ dataset }) => dataset.label),
    titles: ["Model", "Area under the curve"],
    rows: models.map(({ id, metrics }) => [shortId(id), decimal(metrics.auc)]),
  }));
}
