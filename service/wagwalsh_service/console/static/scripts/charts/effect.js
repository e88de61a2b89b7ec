// An effect along a number, a date or a time: blue above zero, and orange below.

import { brief, signed } from "../format.js";
import { line, linePlot, zip } from "./lines.js";
import { axis, faded, zeroLine } from "./plot.js";

const DAY = 86_400_000;
const DAY_SECONDS = 86_400;
const MAX_MARKED = 40;

const number = new Intl.NumberFormat("en-US", {
  maximumSignificantDigits: 12,
  useGrouping: "min2",
});
const monthDay = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});

function clock(seconds, nParts) {
  const all = Math.round(Math.abs(seconds));
  const parts = [all / 3600, (all / 60) % 60, all % 60].slice(0, nParts);
  const text = parts.map((count) => `${Math.floor(count)}`.padStart(2, "0")).join(":");
  return seconds < 0 ? `-${text}` : text;
}

/** How a curve's positions are written, and where its axis has ticks. */
export function scaleOf({ kind, part, knots }) {
  const span = knots.at(-1) - knots[0];
  // Dates are long, and a round number of days or seconds is no round date.
  const ends = { count: 3, align: "inner" };
  if (kind === "date") {
    const iso = (days) => new Date(Math.round(days * DAY_SECONDS) * 1000).toISOString();
    const show = (days) =>
      iso(days)
        .slice(0, span < 60 ? 16 : 10)
        .replace("T", " ");
    const areWhole = knots.every(Number.isInteger) && span >= 2;
    return { show: areWhole ? (days) => iso(days).slice(0, 10) : show, ticks: ends };
  }
  if (kind === "time") return { show: (seconds) => clock(seconds, 3), ticks: ends };
  if (part === "hour")
    return {
      show: (hours) => clock(hours * 3600, 2),
      ticks: { stepSize: 6, includeBounds: false },
    };
  if (part === "day of year")
    return { show: (day) => monthDay.format((day - 1) * DAY), ticks: { ...ends, count: 5 } };
  const precision = knots.every(Number.isInteger) ? 0 : undefined;
  return { show: number.format, ticks: { precision, includeBounds: false, maxTicksLimit: 6 } };
}

/** `values` are the effects at the curve's knots. The effects' axis spans any `limits`. */
export function effectPlot({ label, curve, values, limits: [min, max] = [], xTitle, height }) {
  const { knots } = curve;
  const { show, ticks } = scaleOf(curve);
  const lines = (theme) => [
    line(zip(knots, values), theme.text, {
      borderWidth: 1.5,
      pointRadius: knots.length > MAX_MARKED ? 0 : 1.5,
      fill: { value: 0, above: faded(theme.first, 0.55), below: faded(theme.second, 0.55) },
    }),
  ];
  return linePlot({
    label,
    lines,
    x: axis(xTitle, show, { min: knots[0], max: knots.at(-1), ticks, grid: { display: false } }),
    y: (theme) =>
      axis("", brief, {
        min,
        max,
        beginAtZero: true,
        grid: zeroLine(theme),
        ticks: { includeBounds: false },
      }),
    describe: ({ raw }) => [show(raw.x), `Effect ${signed(raw.y)}`],
    height,
  });
}
