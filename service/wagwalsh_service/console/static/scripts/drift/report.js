// How some rows differ from training: the finding, and the columns and labels behind it.

import { pairedBarPlot } from "../charts/bars.js";
import { plotCard } from "../charts/plot.js";
import { brief, percent, quoted, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { badge, card, disclosure, facts } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { driftState } from "./state.js";

const PLOTTED_COLUMNS = 6;
const PLOTTED_BINS = 14;

export function driftCard(drift, { title = "Drift", tools, advice } = {}) {
  const { expected_accuracy: expected } = drift;
  return card(
    { title: [title, " ", badge(...driftState(drift))], tools },
    h("p", drift.summary, advice && [" ", advice]),
    expected && [
      facts(
        [
          ["Rows", whole(drift.n_rows)],
          ["Expected accuracy", percent(expected.value)],
          ["Held-out accuracy", percent(expected.held_out)],
        ],
        "stats",
      ),
      h("p.note", `The expected accuracy needs no labels. ${expected.caveat}`),
    ],
  );
}

/** `timelines` are cards that go below the plots of shares. */
export function driftDetails({ status, columns, predictions }, timelines = []) {
  if (status === "too_few_rows" || !predictions) return null;
  const plotted = columns
    .filter(({ drifted, bins }) => drifted && bins.length)
    .slice(0, PLOTTED_COLUMNS);
  const columnCard = ({ name, change, bins }, at) =>
    sharesCard(`${at + 1}. ${name}`, change, bins, "Training");
  return [
    h(
      "div.grid",
      plotted.map(columnCard),
      sharesCard("Labels given", predictions.change, predictions.classes, "Held out"),
    ),
    timelines.length > 0 && h("div.grid", timelines),
    columns.length > 0 && columnsCard(columns),
  ];
}

/** The entries whose share moved most, in their own order. */
export function mostChanged(bins, count) {
  const change = ({ training, now }) => Math.abs(now - training);
  const kept = bins.toSorted((a, b) => change(b) - change(a)).slice(0, count);
  return bins.filter((bin) => kept.includes(bin));
}

/** A range of numbers in fewer words, so that both its ends fit on a narrow axis. */
const asRange = (label) =>
  label
    .replace(/^above (-?\d\S*) and up to (?=-?\d\S*$)/, ">$1 to ")
    .replace(/^above (-?\d\S*) and below (?=-?\d\S*$)/, ">$1 to <");

function sharesCard(title, change, bins, before) {
  const shown = mostChanged(bins, PLOTTED_BINS);
  const cut =
    shown.length < bins.length
      ? ` These are the ${shown.length} of ${whole(bins.length)} that moved most.`
      : "";
  return plotCard(title, () => ({
    hint: change + cut,
    chart: pairedBarPlot({
      label: `${before} against now: ${quoted(title)}`,
      names: [before, "Now"],
      pairs: shown.map(({ label, training, now }) => ({
        label: asRange(label),
        values: [training, now],
      })),
    }),
    titles: ["Value", before, "Now"],
    rows: bins.map(({ label, training, now }) => [label, percent(training), percent(now)]),
  }));
}

function columnsCard(columns) {
  const about = ({ name, drifted, change }) => [
    h("div.chips", h("span.name", name), drifted && badge("Drifted", "warning")),
    h("div.note", change),
  ];
  const hint =
    "Ranked by importance to the model times distance. A distance of 0.25 is a small change, and 0.8 a large one.";
  const list = table(
    "Every column",
    [
      { title: "Column", cell: about },
      { title: "Distance", cell: ({ distance }) => brief(distance), look: "number" },
      { title: "Importance", cell: ({ importance }) => percent(importance), look: "number minor" },
    ],
    columns,
  );
  const fold = disclosure(`Every column (${whole(columns.length)})`, h("p.hint", hint), list);
  fold.open = columns.filter(({ drifted }) => drifted).length > PLOTTED_COLUMNS;
  return h("div.card", fold);
}
