// A few models side by side.

import { get } from "../api.js";
import { loadCatalog, modelName } from "../catalog.js";
import { barPlot } from "../charts/bars.js";
import { line } from "../charts/lines.js";
import { plotCard } from "../charts/plot.js";
import { offerColumns, tablePicker } from "../data/picker.js";
import {
  algorithmOf,
  bytes,
  decimal,
  listed,
  percent,
  points,
  quoted,
  roundPercent,
  shortId,
  whole,
} from "../format.js";
import { remember } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { aliasLink, card, isSerious, notices, page } from "../ui/parts.js";
import { requestForm } from "../ui/refusals.js";
import { empty } from "../ui/states.js";
import { figures } from "../ui/table.js";
import { rocPlot, rocPoints } from "./report.js";
import { givenParameters, setting, settingsOf, thresholdOf } from "./settings.js";
import { METRICS, withError } from "./verdict.js";

export const MAX_COMPARED = 6;

export async function comparePage({ query, signal }) {
  const head = { title: "Compare models", parent: { href: "#/models", label: "Models" } };
  const ids = [...new Set(query.getAll("id"))].slice(0, MAX_COMPARED);
  if (ids.length < 2) {
    const list = h("a.button.primary", { href: "#/models" }, "Go to the models");
    return page(head, empty("Nothing to compare", "Pick two or more models in the list.", list));
  }
  const [catalog, ...models] = await Promise.all([
    loadCatalog(signal),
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
  const haveOneTarget = models.every(({ target }) => target === models[0].target);
  const message =
    "These models differ in table, target or way of holding out rows, so a higher figure below does not make one the better model.";
  return page(
    head,
    haveOneTarget && (await onTableCard(models, catalog, signal)),
    !areAlike && notices([{ message }]),
    figuresCard(models, catalog, areAlike),
    differencesCard(models),
    h("div.grid", accuracyCard(models), areAlike && curvesCard(models)),
  );
}

/** The fair test: every model scores the same rows, which none has learned from. */
async function onTableCard(models, catalog, signal) {
  const picker = tablePicker("Table with labels", catalog);
  const metric = select(METRICS, { value: "log_loss" });
  const group_column = select([["", "As in training"]]);
  const controls = remember({ dataset_id: picker.control, metric, group_column });
  await offerColumns(picker.control, { group_column }, signal);
  const flattered = h("div.slot", { role: "status" });
  function warn() {
    const trained = models.filter(({ dataset_ids }) => dataset_ids.includes(picker.control.value));
    const say = (model) => ({
      message: `${modelName(model)} was trained on this table, which flatters it.`,
    });
    fill(flattered, notices(trained.map(say)));
  }
  picker.control.addEventListener("input", warn);
  warn();
  function submit() {
    const body = {
      dataset_id: picker.control.value,
      models: models.map(({ id }) => id),
      metric: metric.value,
      group_column: group_column.value || undefined,
    };
    return picker.startJob("comparisons", body, signal);
  }
  const hint =
    "Each model scores the same rows, which tells them apart far better than the figures from training below.";
  return card(
    { title: "Compare on a table", hint },
    requestForm(
      { action: "Compare on this table", controls, otherwise: picker.control, catalog, submit },
      picker.element,
      flattered,
      h(
        "div.fields",
        field("Decide by", metric, "Only the accuracies depend on a threshold."),
        field("Count rows as one by", group_column, "Such as a customer who has many rows."),
      ),
    ),
  );
}

function figuresCard(models, { tables }, areAlike) {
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
    row("Table", ({ dataset_ids }) =>
      dataset_ids.length
        ? dataset_ids.map((id) => h("div", tables.get(id)?.name ?? "Not stored"))
        : "Not stored",
    ),
    row("Threshold", thresholdOf),
    ...METRICS.map(metricRow),
    row("Baseline accuracy", ({ metrics }) => percent(metrics.baseline_accuracy)),
    row("Columns", ({ features }) => whole(features.length)),
    row("Members kept", ({ n_members }) => whole(n_members)),
    row("File size", ({ size_bytes }) => bytes(size_bytes)),
    row("Warnings", ({ warnings }) => whole(warnings.filter(isSerious).length)),
    row("Aliases", ({ aliases }) =>
      aliases.length ? aliases.map((name) => [" ", aliasLink(name)]) : "None",
    ),
  ];
  const hint = `${areAlike ? "The best of each metric is in blue. " : ""}A gap smaller than the ± figures may be chance.`;
  return byModelCard("Side by side", hint, models, rows);
}

function byModelCard(title, hint, models, rows) {
  const links = models.map(({ id }) => h("a", { href: `#/models/${id}` }, shortId(id)));
  const table = h(
    "div.by-model",
    { style: { "--models": models.length } },
    figures(title, ["Model", ...links], rows),
  );
  return card({ title, hint }, rows.length > 0 && table);
}

function differencesCard(models) {
  const settings = models.map((model) => new Map(settingsOf(model)));
  const differs = ([, ...cells]) => new Set(cells).size > 1;
  const rows = [
    ...[...settings[0].keys()].map((name) => [name, ...settings.map((own) => own.get(name))]),
    ["Columns it reads and another does not", ...models.map((model) => ownColumns(model, models))],
    ...parameterNames(models).map((name) => [
      h("code", name),
      ...models.map(({ provenance: { params } }) => (name in params ? setting(params[name]) : "–")),
    ]),
  ].filter(differs);
  const hint = rows.length
    ? "The options and columns that differ, with the parameters that were set or that differ within an algorithm."
    : "Their options, columns and parameters are all alike.";
  return byModelCard("How they were trained", hint, models, rows);
}

function ownColumns({ features }, models) {
  const own = features.filter((name) => !models.every((other) => other.features.includes(name)));
  return listed(own) || "None";
}

/** Those that were set, or that differ within an algorithm. Two algorithms share almost none. */
function parameterNames(models) {
  const varying = (group) =>
    Object.keys(group[0].provenance.params).filter(
      (name) => new Set(group.map(({ provenance }) => setting(provenance.params[name]))).size > 1,
    );
  const groups = [...Map.groupBy(models, ({ algorithm }) => algorithm).values()];
  return [...new Set([...models.flatMap(givenParameters), ...groups.flatMap(varying)])];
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
