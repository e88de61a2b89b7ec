// What a wagged model learned, and how its training went.

import { get } from "../api.js";
import { barPlot } from "../charts/bars.js";
import { line, linePlot, zip } from "../charts/lines.js";
import { axis, faded, plotCard } from "../charts/plot.js";
import { brief, percent, quoted, range, roundPercent, whole } from "../format.js";
import { select } from "../ui/forms.js";

const SHOWN_WEIGHTS = 18;
const MAX_LINEAR_EPOCHS = 300;
const DAY = 86_400_000;

export async function weightsTab(model, signal) {
  const [view, schema] = await Promise.all([
    get(`models/${model.id}/weights`, signal),
    get(`models/${model.id}/schema`, signal),
  ]);
  return [
    weightsCard(view, schema),
    view.words.length > 0 && wordsCard(view),
    model.report.history && historyCard(model.report.history),
  ];
}

/** A number has ramps that lie end to end, and may have one straight line across them. */
function isTrend(entry, siblings) {
  const others = siblings.filter(
    (other) => other !== entry && other.kind === "range" && other.part === entry.part,
  );
  const isWithin = ({ low, high }) =>
    high - low <= entry.high - entry.low &&
    entry.low < (low + high) / 2 &&
    (low + high) / 2 < entry.high;
  return others.length === 0 || others.some(isWithin);
}

function featureName(entry, siblings, schema) {
  const { column, part, kind, category, low, high } = entry;
  const name = part ? `${column} (${part})` : column;
  if (kind === "category") return `${name} = ${category}`;
  if (kind === "missing") return `${name} is missing`;
  if (kind === "rate") return `${name}: its category’s class rate`;
  if (isTrend(entry, siblings)) return part ? name : `${name}: overall trend`;
  // A part has units of its own: the hour of a date is no date.
  const { "x-kind": holds, "x-form": form } = part ? {} : schema.properties[column];
  // The ends are stored in single precision, so a zero can come back as a speck.
  const number = (end) => (Math.abs(end) < 1e-5 * (high - low) ? 0 : end);
  const iso = (days) => new Date(days * DAY).toISOString();
  const date = (days) =>
    high - low < 1 ? `${iso(days).slice(0, 16)}Z` : iso(Math.round(days)).slice(0, 10);
  const show = holds === "date" ? date : form === "time" && low >= 0 ? clock : number;
  return `${name}: ${range(...[low, high].map(show))}`;
}

function clock(seconds) {
  const all = Math.round(seconds);
  const parts = [all / 3600, (all / 60) % 60, all % 60];
  return parts.map((count) => `${Math.floor(count)}`.padStart(2, "0")).join(":");
}

const classChoice = (classes, label) =>
  select(
    classes.map((name, at) => [at, `Class ${name}`]),
    { className: "small", "aria-label": label },
  );

function weightsCard({ classes, entries, link }, schema) {
  const byColumn = Map.groupBy(entries, ({ column }) => column);
  const columns = [...byColumn.keys()];
  const scope = select([["", "Largest weights"], ...columns.map((name) => [name, name])], {
    className: "small",
    "aria-label": "Column of the weights",
  });
  const vector = classChoice(classes, "Class of the weights");
  function build() {
    const at = Number(vector.value);
    const all = (byColumn.get(scope.value) ?? entries).map((entry) => ({
      label: featureName(entry, byColumn.get(entry.column), schema),
      value: entry.weights[at],
      spread: entry.spread[at],
    }));
    // One column's ranges read best in their own order.
    if (!scope.value || all.length > SHOWN_WEIGHTS)
      all.sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
    const cut =
      all.length > SHOWN_WEIGHTS ? ` (the largest ${SHOWN_WEIGHTS} of ${whole(all.length)})` : "";
    return {
      hint:
        `As a feature rises, a blue weight pushes toward ${quoted(classes[at])} and an orange one away; ` +
        `whiskers are the members’ standard deviation${cut}.`,
      chart: barPlot({
        label: "Averaged weights",
        bars: all.slice(0, SHOWN_WEIGHTS),
        axisTitle: link === "vote" ? "Mean weight (the members vote one by one)" : "Weight",
      }),
      titles: ["Feature", "Weight", "Spread"],
      rows: all.map(({ label, value, spread }) => [label, brief(value), brief(spread)]),
    };
  }
  return plotCard("Averaged weights", build, classes.length > 1 ? [vector, scope] : [scope]);
}

function wordsCard({ classes, words }) {
  const byColumn = Map.groupBy(words, ({ column }) => column);
  const scope = select(
    [...byColumn.keys()].map((name) => [name, name]),
    { className: "small", "aria-label": "Column of the words" },
  );
  const vector = classChoice(classes, "Class of the words");
  function build() {
    const at = Number(vector.value);
    const all = byColumn
      .get(scope.value)
      .map(({ word, weights }) => ({ label: word, value: weights[at] }))
      .sort((a, b) => b.value - a.value);
    const isAtAnEnd = (_, place) => Math.min(place, all.length - 1 - place) < SHOWN_WEIGHTS / 2;
    return {
      hint: `In ${quoted(scope.value)}, blue words push toward ${quoted(classes[at])} and orange ones away. Each counts for less in a longer text.`,
      chart: barPlot({
        label: "Heaviest words",
        bars: all.filter(isAtAnEnd),
        axisTitle: "Weight of a text with this alone",
      }),
      titles: ["Word", "Weight"],
      rows: all.map(({ label, value }) => [label, brief(value)]),
    };
  }
  const choices = [vector, scope].filter(({ options }) => options.length > 1);
  return plotCard("Heaviest words", build, choices);
}

function historyCard({ epochs, accuracy, mean_accuracy, lowest_accuracy, highest_accuracy }) {
  const series = [mean_accuracy, accuracy, lowest_accuracy, highest_accuracy];
  const titles = ["Mean of the members", "First member", "Lowest", "Highest"];
  const lines = (theme) => {
    const [mean, first, lowest, highest] = series.map((values) => zip(epochs, values));
    const band = faded(theme.first, 0.14);
    return [
      line(mean, theme.first, { label: titles[0], pointRadius: epochs.length < 12 ? 3 : 0 }),
      line(first, theme.second, { label: titles[1], borderWidth: 1 }),
      line(lowest, band, { label: "Lowest to highest", borderWidth: 0, fill: "+1" }),
      line(highest, band, { borderWidth: 0 }),
    ];
  };
  const last = Math.max(epochs.at(-1), 2);
  const type = last > MAX_LINEAR_EPOCHS ? "logarithmic" : "linear";
  return plotCard("Training accuracy by epoch", () => ({
    hint: "Where the blue mean levels off the members have learned what they can, and the band shows how much they differ.",
    chart: linePlot({
      label: "Training accuracy by epoch",
      lines,
      x: axis("Epoch", whole, {
        type,
        min: 1,
        max: last,
        ticks: { precision: 0, maxTicksLimit: 11 },
      }),
      y: axis("Accuracy on training rows", roundPercent),
      describe: ({ raw, dataIndex }) => [
        `Epoch ${whole(raw.x)}`,
        ...series.map((values, at) => `${titles[at]}: ${percent(values[dataIndex])}`),
      ],
    }),
    titles: ["Epoch", ...titles],
    rows: epochs.map((epoch, at) => [whole(epoch), ...series.map((values) => percent(values[at]))]),
  }));
}
