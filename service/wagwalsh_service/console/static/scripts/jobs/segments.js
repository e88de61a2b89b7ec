// A scored file's figures for each value of one column.

import { barPlot } from "../charts/bars.js";
import { plotCard } from "../charts/plot.js";
import { commonestFirst } from "../data/columns.js";
import { percent, quoted, roundPercent, whole } from "../format.js";
import { metricsTable } from "../models/verdict.js";
import { remember } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { card } from "../ui/parts.js";

const nameOf = ({ kind, value }) =>
  ({ missing: "(empty)", other: "(all rarer values)" })[kind] ?? value;

export function segmentCards({ by, segments, decision, contributions, label_counts }) {
  const labels = commonestFirst(label_counts).map(([label]) => label);
  const value =
    decision.positive_class ?? contributions?.toward ?? labels.at(labels.length > 2 ? 0 : -1);
  const { label: choice } = remember({
    label: select(
      labels.map((label) => [label, label]),
      { value, className: "small", "aria-label": "Label to count" },
    ),
  });
  function build() {
    const share = (segment) =>
      (new Map(Object.entries(segment.label_counts)).get(choice.value) ?? 0) / segment.n_rows;
    return {
      hint: `The share of each segment’s rows that were labelled ${quoted(choice.value)}.`,
      chart: barPlot({
        label: "Labels by segment",
        bars: segments.map((segment) => ({ label: nameOf(segment), value: share(segment) })),
        format: percent,
        tickFormat: roundPercent,
      }),
      titles: [by, "Rows", "Share"],
      rows: segments.map((each) => [nameOf(each), whole(each.n_rows), percent(share(each))]),
    };
  }
  const measured = segments.filter(({ metrics }) => metrics);
  const title = `Accuracy by ${quoted(by)}`;
  return h(
    "div.grid",
    plotCard(`Labels by ${quoted(by)}`, build, [choice]),
    measured.length > 0 &&
      card(
        { title, hint: "Set each accuracy beside its own baseline: some segments are easier." },
        metricsTable(
          title,
          "Segment",
          measured.map((each) => [nameOf(each), each.metrics]),
        ),
      ),
  );
}
