// The tab that chooses a threshold from the held-out predictions, and makes a model of it.

import { call, get } from "../api.js";
import { loadCatalog } from "../catalog.js";
import { guide, line, linePlot, zip } from "../charts/lines.js";
import { axis, plotCard } from "../charts/plot.js";
import { brief, decimal, percent, quoted, roundPercent } from "../format.js";
import { go } from "../router.js";
import { remember } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { field, numberInput, select } from "../ui/forms.js";
import { card, facts, toast } from "../ui/parts.js";
import { requestForm } from "../ui/refusals.js";
import { deferred, empty } from "../ui/states.js";
import { decisionNote } from "./verdict.js";

const ROUNDING = 1e-12;
const WAYS = [
  ["threshold", "A probability"],
  ["top_share", "The share of rows to flag"],
  ["costs", "What mistakes cost"],
];
const CURVES = [
  ["flagged", "Rows flagged"],
  ["recall", "Found (recall)"],
  ["precision", "Flags that are right (precision)"],
];

export async function thresholdTab(model, signal) {
  if (!model.has_held_out) {
    const retrain = h("a.button.primary", { href: `#/models/${model.id}/retrain` }, "Retrain it");
    const why = "This model was uploaded, so there are no held-out predictions to measure one on.";
    return empty("A threshold cannot be chosen here", why, retrain);
  }
  const catalog = await loadCatalog(signal);
  const rarest = model.metrics.per_class.toSorted((a, b) => a.support - b.support)[0].label;
  const number = (value, max) => numberInput({ required: true, min: 0, max, step: "any", value });
  const controls = remember({
    positive_class: select(
      model.classes.map((label) => [label, label]),
      { value: model.decision.positive_class ?? rarest },
    ),
    way: select(WAYS),
    threshold: number(model.decision.threshold ?? 0.5, 1),
    top_share: number(10, 100),
    false_positive_cost: number(1),
    false_negative_cost: number(5),
  });
  const { positive_class: positive, way } = controls;
  const fieldsByWay = {
    threshold: [field("Threshold", controls.threshold, "Flag a row from this probability up.")],
    top_share: [
      field("Percent of rows", controls.top_share, "Flag at most this many, likeliest first."),
    ],
    costs: [
      field("Cost of a false alarm", controls.false_positive_cost, "In any unit."),
      field("Cost of a miss", controls.false_negative_cost, "In the same unit."),
    ],
  };
  const inputs = (name) => fieldsByWay[name].map((each) => each.querySelector("input"));

  function choice() {
    const [first, second] = inputs(way.value).map((input) => input.valueAsNumber);
    if (way.value === "costs") return { false_positive_cost: first, false_negative_cost: second };
    return way.value === "threshold" ? { threshold: first } : { top_share: first / 100 };
  }

  const curves = new Map();
  async function curveOf(label) {
    const query = new URLSearchParams({ positive_class: label });
    if (!curves.has(label))
      curves.set(label, (await get(`models/${model.id}/trade-off?${query}`, signal)).points);
    return curves.get(label);
  }

  function showFields() {
    for (const [name, fields] of Object.entries(fieldsByWay)) {
      for (const each of fields) each.hidden = name !== way.value;
      for (const input of inputs(name)) {
        input.disabled = name !== way.value;
        const isZero = name !== "threshold" && input.valueAsNumber === 0;
        input.setCustomValidity(isZero ? "Give a number above 0." : "");
      }
    }
  }
  showFields();
  const preview = deferred(async () => {
    const label = positive.value;
    const points = await curveOf(label);
    const isValid = inputs(way.value).every((input) => input.validity.valid);
    return h("div.stack", previewCards(label, points, isValid ? choice() : null));
  });

  async function submit() {
    const body = { positive_class: positive.value, ...choice() };
    const { id } = await call("POST", `models/${model.id}/decision`, { body });
    toast("The new model is ready. Set an alias to put it into service.");
    if (!signal.aborted) go(`/models/${id}`);
  }
  function oninput() {
    showFields();
    preview.reload();
  }
  const hint =
    "This makes a new model with the same probabilities and another rule. Nothing is trained, and this model stays.";
  return [
    card(
      { title: "Choose the threshold", hint },
      decisionNote(model.decision),
      requestForm(
        { action: "Make the model", controls, catalog, submit },
        h(
          "div.fields",
          { oninput },
          field("Class to flag", positive),
          field("Choose by", way),
          Object.values(fieldsByWay),
        ),
      ),
    ),
    preview,
  ];
}

/** The point nearest to a choice. `points` run from the highest threshold down. */
function pointFor(points, { threshold, top_share, false_positive_cost, false_negative_cost }) {
  if (top_share)
    return points.findLast(({ flagged }) => flagged <= top_share + ROUNDING) ?? points[0];
  const wanted = threshold ?? false_positive_cost / (false_positive_cost + false_negative_cost);
  const gap = (point) => Math.abs(point.threshold - wanted);
  return points.reduce((best, point) => (gap(point) < gap(best) ? point : best));
}

function previewCards(label, points, choice) {
  const chosen = choice && pointFor(points, choice);
  const cost = ({ false_positives, false_negatives }) =>
    false_positives * choice.false_positive_cost + false_negatives * choice.false_negative_cost;
  const hasCosts = Boolean(choice?.false_positive_cost);
  const curveCard = (title, hint, curves, format, y) => {
    const lines = (theme) => {
      const thresholds = points.map(({ threshold }) => threshold);
      const drawn = curves.map(([name, of], at) =>
        line(zip(thresholds, points.map(of)), theme.series[at], { label: name }),
      );
      if (!chosen) return drawn;
      const top = y.max ?? Math.max(...points.map(curves[0][1]));
      return [...drawn, guide(zip([chosen.threshold, chosen.threshold], [0, top]), theme.text)];
    };
    const describe = ({ dataset, raw }) =>
      dataset.isGuide
        ? [`Your choice: ${brief(raw.x)}`]
        : [`Threshold ${brief(raw.x)}`, `${dataset.label}: ${format(raw.y)}`];
    const x = axis("Threshold", brief, { min: 0, max: 1 });
    return plotCard(title, () => ({
      hint,
      chart: linePlot({ label: title, lines, x, y, describe }),
      titles: ["Threshold", ...curves.map(([name]) => name)],
      rows: points.map((point) => [
        decimal(point.threshold),
        ...curves.map(([, of]) => format(of(point))),
      ]),
    }));
  };
  const figures = chosen && [
    ["Threshold", brief(chosen.threshold)],
    ...CURVES.map(([key, name]) => [name, percent(chosen[key])]),
    hasCosts && ["Cost for each row", brief(cost(chosen))],
  ];
  const near =
    "On the held-out rows, at the nearest point of the curve. The new model’s report has the exact figures.";
  return [
    chosen && card({ title: "What it would do", hint: near }, facts(figures, "stats")),
    h(
      "div.grid",
      curveCard(
        "The trade-off",
        `A lower threshold finds more of ${quoted(label)}, with more false alarms. Dashes mark your choice.`,
        CURVES.map(([key, name]) => [name, (point) => point[key]]),
        percent,
        axis("", roundPercent, { min: 0, max: 1 }),
      ),
      hasCosts &&
        curveCard(
          "Cost",
          "The threshold follows from the two costs, so it may lie a little off this sample’s lowest point.",
          [["Cost for each row", cost]],
          brief,
          axis("", brief, { min: 0 }),
        ),
    ),
  ];
}
