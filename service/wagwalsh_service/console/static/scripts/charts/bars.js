// Horizontal bars with their names and values, and whiskers where a value has a spread.

import { brief, decimal, percent, roundPercent } from "../format.js";
import { axis, legend, plot, tooltip, zeroLine } from "./plot.js";

const BAR_HEIGHT = 26;
const AXIS_HEIGHT = 56;
const NAMES_SHARE = 0.42;
const TICK_MARGIN = 14;

/** As much of `text` as fits. Its middle goes first, since long names often start alike. */
function fitted(context, text, width) {
  const letters = [...text];
  const fits = (shown) => context.measureText(shown).width <= width;
  if (fits(text)) return text;
  const ends = (count) => [...letters.slice(0, count), "…", ...letters.slice(-count)].join("");
  let count = Math.min(Math.floor(letters.length / 2), 50);
  while (count > 1 && !fits(ends(count))) count -= 1;
  return ends(count);
}

function captions(position, texts, theme) {
  const measuring = ({ ctx }) => Object.assign(ctx, { font: theme.font });
  return {
    type: "category",
    axis: "y",
    position,
    offset: true,
    grid: { display: false },
    border: { display: false },
    ticks: {
      autoSkip: false,
      color: position === "left" ? theme.text : theme.muted,
      callback(at) {
        return fitted(measuring(this), texts[at], NAMES_SHARE * this.chart.width);
      },
    },
    // Left to itself, an axis gets a quarter of the chart, and clips what is longer.
    afterFit(scale) {
      const widths = scale.ticks.map(({ label }) => measuring(scale).measureText(label).width);
      scale.width = Math.max(...widths) + TICK_MARGIN;
    },
  };
}

/** Where a bar dips just below zero, a whole step of axis for it would be wasted. */
function snugMinimum(bars) {
  const low = Math.min(...bars.map(({ value, spread = 0 }) => value - spread));
  const high = Math.max(...bars.map(({ value }) => value));
  return low < 0 && -low < 0.15 * high ? low : undefined;
}

/**
 * Each bar is `{ label, value, spread, colour }`: a colour's name, or its place in the series.
 * The values' axis spans any `limits`.
 */
export function barPlot(options) {
  const { label, bars, axisTitle, format = decimal, tickFormat = brief, height } = options;
  const [min, max] = options.limits ?? [snugMinimum(bars)];
  const describe = ({ dataIndex }) => {
    const { label: name, value, spread } = bars[dataIndex];
    return [name, spread ? `${format(value)} ± ${format(spread)}` : format(value)];
  };
  const configure = (theme) => ({
    type: "bar",
    data: {
      // Positions, since two labels may be alike.
      labels: bars.map((_, at) => String(at)),
      datasets: [
        {
          data: bars.map(({ value, spread }) => (spread ? [value - spread, value + spread] : null)),
          backgroundColor: theme.text,
          barThickness: 1.5,
        },
        {
          data: bars.map(({ value }) => value),
          backgroundColor: bars.map(
            ({ value, colour = value < 0 ? 1 : 0 }) => theme.series[colour] ?? theme[colour],
          ),
          borderRadius: 3,
          maxBarThickness: height ? 24 : 18,
        },
      ],
    },
    options: {
      indexAxis: "y",
      datasets: { bar: { grouped: false } },
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: axis(axisTitle, tickFormat, {
          min,
          max,
          grid: zeroLine(theme),
          ticks: { includeBounds: false },
        }),
        y: captions(
          "left",
          bars.map((bar) => bar.label),
          theme,
        ),
        values: captions(
          "right",
          bars.map(({ value }) => format(value)),
          theme,
        ),
      },
      plugins: { tooltip: tooltip(describe) },
    },
  });
  return plot(label, configure, height ?? Math.max(bars.length, 4) * BAR_HEIGHT + AXIS_HEIGHT);
}

/** Two shares for each label: a grey one to compare with, then a blue one. `names` says which. */
export function pairedBarPlot({ label, names, pairs }) {
  const describe = ({ dataIndex }) => [
    pairs[dataIndex].label,
    ...names.map((name, side) => `${name}: ${percent(pairs[dataIndex].values[side])}`),
  ];
  const configure = (theme) => ({
    type: "bar",
    data: {
      labels: pairs.map((_, at) => String(at)),
      datasets: names.map((name, side) => ({
        label: name,
        data: pairs.map(({ values }) => values[side]),
        backgroundColor: side ? theme.first : theme.faint,
        borderRadius: 2,
        maxBarThickness: 28,
      })),
    },
    options: {
      indexAxis: "y",
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: axis("", roundPercent, { min: 0 }),
        y: captions(
          "left",
          pairs.map((pair) => pair.label),
          theme,
        ),
      },
      plugins: { legend: legend(), tooltip: tooltip(describe) },
    },
  });
  return plot(label, configure, Math.max(pairs.length, 7) * BAR_HEIGHT + AXIS_HEIGHT);
}
