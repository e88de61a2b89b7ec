// Curves.

import { roundPercent } from "../format.js";
import { axis, legend, plot, tooltip } from "./plot.js";

export const zip = (xs, ys) => xs.map((x, at) => ({ x, y: ys[at] }));

export const line = (data, colour, rest) => ({
  data,
  borderColor: colour,
  backgroundColor: colour,
  borderWidth: 2,
  borderJoinStyle: "round",
  pointRadius: 0,
  showLine: true,
  clip: 8,
  ...rest,
});

/** A dashed line that is there to be compared with. */
export const guide = (data, colour, rest) =>
  line(data, colour, { borderWidth: 1, borderDash: [4, 4], isGuide: true, ...rest });

/**
 * `lines(theme)` gives the datasets, and `y` may be such a function too. `describe(item)` gives a
 * tooltip's heading and lines.
 */
export function linePlot({ label, lines, x, y, describe, height }) {
  function configure(theme) {
    const datasets = lines(theme);
    return {
      type: "scatter",
      data: { datasets },
      options: {
        interaction: { mode: "nearest", intersect: false },
        scales: { x, y: typeof y === "function" ? y(theme) : y },
        plugins: {
          legend: { ...legend(), display: datasets.some((dataset) => dataset.label) },
          tooltip: tooltip(describe),
        },
      },
    };
  }
  return plot(label, configure, height);
}

/** Shares from 0 to 100% on both axes, over a dashed diagonal that stands for `diagonal`. */
export function unitPlot({ label, lines, xTitle, yTitle, diagonal, describe }) {
  const unit = (title) => axis(title, roundPercent, { min: 0, max: 1 });
  return linePlot({
    label,
    lines: (theme) => [...lines(theme), guide(zip([0, 1], [0, 1]), theme.faint)],
    x: unit(xTitle),
    y: unit(yTitle),
    describe: (item) => (item.dataset.isGuide ? [diagonal] : describe(item)),
  });
}
