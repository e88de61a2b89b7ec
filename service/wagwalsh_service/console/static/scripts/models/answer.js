// One prediction, and why the ensemble made it.

import { barPlot } from "../charts/bars.js";
import { axis, faded, plot, plotCard, tooltip, zeroLine } from "../charts/plot.js";
import {
  brief,
  counted,
  percent,
  quoted,
  roundPercent,
  shortened,
  signed,
  whole,
} from "../format.js";
import { h } from "../ui/dom.js";
import { facts, notices, shares } from "../ui/parts.js";
import { sideName } from "./pairs.js";
import { decisionNote } from "./verdict.js";

const SHOWN_CLASSES = 5;
const SHOWN_COLUMNS = 8;
const LONGEST_CELL = 60;

export function labelCard(
  { label, confidence, probabilities, warnings, decision, agreement, conformal, interval },
  target,
) {
  const likeliest = Object.entries(probabilities).sort((a, b) => b[1] - a[1]);
  const bars = likeliest.map(([name, share]) => ({ label: name, share, muted: name !== label }));
  const rest = bars.slice(SHOWN_CLASSES);
  return h(
    "section.card",
    { "aria-label": "Prediction" },
    h(
      "div",
      h("p.note", `Predicted ${target}`),
      h("h2.headline", h("strong.label", label), ` with probability ${percent(confidence)}`),
    ),
    notices(warnings),
    decision && decisionNote(decision),
    shares(bars.slice(0, SHOWN_CLASSES)),
    rest.length > 0 &&
      h(
        "details",
        h("summary", counted(rest.length, "other class", "other classes")),
        shares(rest),
      ),
    facts([
      interval && [
        "With other training rows",
        `${percent(interval.low)} to ${percent(interval.high)}`,
      ],
      ["Members that agree", percent(agreement)],
      conformal && ["Labels not ruled out", labelSet(conformal.labels)],
    ]),
    h(
      "p.note",
      interval &&
        "Trained on other rows, the model would give a probability in that range nine times in ten. ",
      conformal &&
        `The true class is among the labels not ruled out for about ${roundPercent(conformal.coverage)} of rows.`,
    ),
  );
}

/** Quoted, lest the label 0 be read as a count. */
const labelSet = (labels) =>
  labels.length === 1 ? `Only ${quoted(labels[0])}` : labels.map(quoted).join(", ");

export function contributionsCard({ label, contributions: { against, columns, exact } }, row) {
  const bars = columns.map(({ column, contribution }) => ({
    label: `${column} = ${shortened(`${row[column] ?? "missing"}`, LONGEST_CELL)}`,
    value: contribution,
  }));
  const cut =
    bars.length > SHOWN_COLUMNS ? ` (the largest ${SHOWN_COLUMNS} of ${whole(bars.length)})` : "";
  return plotCard("Columns that moved it", () => ({
    hint: `Compared with an average row, blue bars pushed toward ${quoted(label)} and orange ones toward ${quoted(against)}${cut}.`,
    chart: barPlot({
      label: "Columns that moved it",
      bars: bars.slice(0, SHOWN_COLUMNS),
      axisTitle: exact ? "Change in log odds" : "Change in log odds, estimated",
    }),
    titles: ["Column", "Change in log odds"],
    rows: bars.map(({ label: name, value }) => [name, signed(value)]),
  }));
}

/** `wasAsked(member)` tells whether the label was one of the answers open to a member. */
export function memberVotesCard({ label, members }, wasAsked) {
  const support = (member) => (member.classes.includes(label) ? 1 : -1) * member.confidence;
  const asked = members.filter(wasAsked).sort((a, b) => support(b) - support(a));
  const heaviest = asked.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0) || 1;
  const nFor = asked.filter((member) => support(member) > 0).length;
  const describe = ({ dataIndex }) => {
    const { index, classes, confidence, weight } = asked[dataIndex];
    return [
      `Member ${index}`,
      `${sideName(classes)}, ${percent(confidence)} sure`,
      `Weight ${brief(weight)}`,
    ];
  };
  const configure = (theme) => {
    const colour = (member) =>
      faded(
        support(member) > 0 ? theme.first : theme.second,
        0.35 + (0.65 * Math.abs(member.weight)) / heaviest,
      );
    const votes = {
      data: asked.map(support),
      backgroundColor: asked.map(colour),
      categoryPercentage: 1,
      barPercentage: asked.length > 100 ? 1 : 0.8,
      maxBarThickness: 28,
    };
    return {
      type: "bar",
      data: { labels: asked.map(({ index }) => String(index)), datasets: [votes] },
      options: {
        interaction: { mode: "index", intersect: false },
        scales: {
          x: { display: false },
          y: axis("Confidence", (value) => roundPercent(Math.abs(value)), {
            min: nFor < asked.length ? -1 : 0,
            max: 1,
            grid: zeroLine(theme),
          }),
        },
        plugins: { tooltip: tooltip(describe) },
      },
    };
  };
  const who =
    asked.length < members.length
      ? `the ${whole(asked.length)} that were asked about it`
      : whole(asked.length);
  return plotCard("Each member’s vote", () => ({
    hint: `Each bar is a member, pointing up if it chose ${quoted(label)} (${whole(nFor)} of ${who}) and paler if it has less say.`,
    chart: plot("Each member’s vote", configure, 200),
    titles: ["Member", "Chose", "Confidence", "Weight"],
    rows: members.map(({ index, classes, confidence, weight }) => [
      whole(index),
      sideName(classes),
      percent(confidence),
      brief(weight),
    ]),
  }));
}
