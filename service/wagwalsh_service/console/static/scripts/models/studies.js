// Held-out studies of a Walsh ensemble: its weights, its votes, the sweep, bias and variance.

import { barPlot } from "../charts/bars.js";
import { line, linePlot } from "../charts/lines.js";
import { axis, plotCard } from "../charts/plot.js";
import { brief, counted, decimal, percent, roundPercent, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { card, facts } from "../ui/parts.js";
import { figures } from "../ui/table.js";

const VOTES = [
  ["maj", "MAJ, majority"],
  ["w1d", "W1D, first order"],
  ["w1p", "W1P, product"],
  ["ada", "ADA, log odds"],
  ["lin", "LIN, perceptron"],
];
const MEASURES = {
  error: ["Held-out error", percent, roundPercent],
  s2m: ["S2M", decimal, brief],
  s2w: ["S2W", decimal, brief],
};

export function weightingCard(effect) {
  const title = "What the weighting bought";
  const stats = [
    ["Log loss, weighted vote", decimal(effect.log_loss)],
    ["Plain vote", decimal(effect.plain_log_loss)],
    effect.best_member_log_loss !== null && ["Best member", decimal(effect.best_member_log_loss)],
    ["Effective members", whole(Math.round(effect.effective_members))],
  ];
  const row = ({ name, hidden, epochs, n_members, weight }) => [
    name,
    h("span.wraps", hidden.join(" × ")),
    whole(epochs),
    whole(n_members),
    percent(weight),
  ];
  return card(
    { title, hint: effect.summary },
    facts(stats, "stats"),
    figures(title, ["Kind", "Hidden nodes", "Epochs", "Members", "Weight"], effect.kinds.map(row)),
  );
}

export function votesCard({ report: { votes: errors }, provenance, classes }) {
  const { weighting } = provenance.params;
  const bars = VOTES.map(([key, label]) => ({
    label,
    value: errors[key],
    colour: key === weighting ? "first" : "faint",
  }));
  // With more classes a member answers an easier question than the vote, so the two do not compare.
  if (classes.length === 2)
    bars.push({ label: "One member", value: errors.base, colour: "second" });
  return plotCard("The five votes", () => ({
    hint: "The same members are weighed in five ways: a shorter bar means fewer mistakes, and the blue one is this model’s setting.",
    chart: barPlot({
      label: "The five votes",
      bars,
      axisTitle: "Held-out error",
      format: percent,
      tickFormat: roundPercent,
      height: 300,
    }),
    titles: ["Vote", "Held-out error"],
    rows: bars.map(({ label, value }) => [label, percent(value)]),
  }));
}

export function sweepCard({ cells }) {
  const measure = select(
    Object.entries(MEASURES).map(([key, [name]]) => [key, name]),
    {
      className: "small",
      "aria-label": "Measure of the sweep",
    },
  );
  const nodes = [...new Set(cells.map(({ n_hidden }) => n_hidden))];
  const byEpochs = [...Map.groupBy(cells, ({ epochs }) => epochs)];
  function build() {
    const [name, format, tickFormat] = MEASURES[measure.value];
    const point = (cell) => ({ x: nodes.indexOf(cell.n_hidden), y: cell[measure.value] });
    const curve = ({ series }, [epochs, group], at) =>
      line(group.map(point), series[at % series.length], {
        label: counted(epochs, "epoch"),
        pointRadius: 3,
        borderDash: at < series.length ? [] : [5, 3],
      });
    return {
      hint:
        measure.value === "error"
          ? "Each line is one length of training, and its lowest point is the number of hidden nodes that made the fewest mistakes."
          : `Each line is one length of training, and shows how ${name}, a mean over pairs of members, moves with the hidden nodes.`,
      chart: linePlot({
        label: "Nodes against epochs",
        lines: (theme) => byEpochs.map((entry, at) => curve(theme, entry, at)),
        x: axis("Hidden nodes", (at) => nodes[at], {
          min: 0,
          max: Math.max(1, nodes.length - 1),
          ticks: { stepSize: 1, maxTicksLimit: 20 },
        }),
        y: axis(name, tickFormat),
        describe: ({ raw, dataset }) => [
          `${counted(nodes[raw.x], "node")}, ${dataset.label}`,
          `${name} ${format(raw.y)}`,
        ],
      }),
      titles: ["Nodes", "Epochs", "Error", "S2M", "S2W"],
      rows: cells.map((c) => [
        whole(c.n_hidden),
        whole(c.epochs),
        percent(c.error),
        decimal(c.s2m),
        decimal(c.s2w),
      ]),
    };
  }
  return plotCard("Nodes against epochs", build, [measure]);
}

export function biasVarianceCard({ bayes, majority, weighted }) {
  const row = (name, key) => [name, percent(majority[key]), percent(weighted[key])];
  return card(
    {
      title: "Bias and variance",
      hint: "A member’s error is the Bayes error plus bias plus variance, and voting mostly removes the variance.",
    },
    figures(
      "Bias and variance",
      ["Share of rows", "Majority vote", "Weighted vote"],
      [
        ["Bayes error, estimated", percent(bayes.error), percent(bayes.error)],
        row("Bias", "bias"),
        row("Variance", "variance"),
        row("One member’s error", "error"),
        row("The vote’s error", "vote_error"),
      ],
    ),
  );
}
