// Shares over time.

import { counted, percent, roundPercent, whole } from "../format.js";
import { guide, line, linePlot, zip } from "./lines.js";
import { axis, plotCard } from "./plot.js";

/**
 * `times` are `{ label, n_rows }`, drawn evenly. Each of `series` is `{ label, values, reference }`,
 * with null for a time that has no value, and dashes at any `reference`.
 */
export function timeCard(title, { hint, times, series }) {
  const places = times.map((_, at) => at);
  const ends = [-0.5, times.length - 0.5];
  const most = Math.max(...times.map(({ n_rows }) => n_rows));
  // A share of a few rows jumps about, so it gets a small dot.
  const pointRadius = times.map(({ n_rows }) => 1.5 + 3 * Math.sqrt(n_rows / most));
  const lines = (theme) => [
    ...series.map(({ label, values }, at) =>
      line(zip(places, values), theme.series[at], { label, pointRadius }),
    ),
    ...series.flatMap(({ label, reference }, at) =>
      reference === undefined
        ? []
        : guide(zip(ends, [reference, reference]), theme.series[at], { about: label }),
    ),
  ];
  const all = series.flatMap(({ values, reference }) => [...values, reference ?? null]);
  const known = all.filter((value) => value !== null);
  const describe = ({ dataset, raw }) =>
    dataset.isGuide
      ? [dataset.about, `Held out: ${percent(raw.y)}`]
      : [
          times[raw.x].label,
          `${dataset.label}: ${percent(raw.y)}`,
          counted(times[raw.x].n_rows, "row"),
        ];
  const x = axis("", (at) => times[at]?.label, {
    min: ends[0],
    max: ends[1],
    afterBuildTicks: (scale) => (scale.ticks = places.map((value) => ({ value }))),
    ticks: { autoSkipPadding: 24, maxTicksLimit: 5 },
  });
  // Some room, lest a change of a point fill the plot.
  const y = axis("", roundPercent, {
    suggestedMin: Math.max(0, Math.min(...known) - 0.05),
    suggestedMax: Math.min(1, Math.max(...known) + 0.05),
  });
  const row = ({ label, n_rows }, at) =>
    n_rows && [label, whole(n_rows), ...series.map(({ values }) => percent(values[at]))];
  return plotCard(title, () => ({
    hint,
    chart: linePlot({ label: title, lines, x, y, describe }),
    titles: ["From", "Rows", ...series.map(({ label }) => label)],
    rows: times.map(row).filter(Boolean),
  }));
}
