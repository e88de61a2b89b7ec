// Horizontal bars, with whiskers where a value has a spread.

import { brief, shortened } from "../format.js";
import { axis, plot, tooltip, zeroLine } from "./plot.js";

const BAR_HEIGHT = 26;
const AXIS_HEIGHT = 56;
// The width of chart that buys one more letter of a label.
const PIXELS_PER_LETTER = 17;

/** Each bar is `{ label, value, spread, colour }`: a colour's name, or its place in the series. */
export function barPlot({ label, bars, axisTitle, format = brief, tickFormat = format, height }) {
  const describe = ({ dataIndex }) => {
    const { label: name, value, spread } = bars[dataIndex];
    return [name, spread ? `${format(value)} ± ${format(spread)}` : format(value)];
  };
  function nameTick(at) {
    return shortened(bars[at].label, Math.floor(this.chart.width / PIXELS_PER_LETTER));
  }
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
          backgroundColor: bars.map(({ value, colour = value < 0 ? 1 : 0 }) => theme.series[colour] ?? theme[colour]),
          borderRadius: 3,
          maxBarThickness: height ? 26 : 18,
        },
      ],
    },
    options: {
      indexAxis: "y",
      datasets: { bar: { grouped: false } },
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: axis(axisTitle, tickFormat, { grid: zeroLine(theme) }),
        y: {
          grid: { display: false },
          border: { display: false },
          ticks: { callback: nameTick, autoSkip: false, color: theme.text },
        },
      },
      plugins: { tooltip: tooltip(describe) },
    },
  });
  return plot(label, configure, height ?? Math.max(bars.length, 4) * BAR_HEIGHT + AXIS_HEIGHT);
}
