// A square matrix too large for a table, coloured by how far each value is from a neutral one.

import { h } from "../ui/dom.js";
import { faded, plot, tooltip } from "./plot.js";

const SHADES = 24;

/** `cell(row, column)` gives `{ strength, tone, title, text }`, as for a heat table. */
export function heatMap({ label, names, rowsTitle, columnsTitle, cell }) {
  const size = names.length;
  const data = names.flatMap((_, y) => names.map((__, x) => ({ x, y })));
  const side = (title) => ({
    type: "linear",
    min: -0.5,
    max: size - 0.5,
    offset: false,
    title: { display: true, text: title },
    ticks: { display: false },
    grid: { display: false },
    border: { display: false },
  });
  const describe = ({ raw }) => [cell(raw.y, raw.x).title, cell(raw.y, raw.x).text];
  return plot(
    label,
    (theme) => {
      const ramp = (colour) =>
        Array.from({ length: SHADES + 1 }, (_, at) => faded(colour, at / SHADES));
      const ramps = { first: ramp(theme.first), second: ramp(theme.second) };
      const shade = ({ strength, tone }) => ramps[tone][Math.round(strength * SHADES)];
      const cells = {
        data,
        backgroundColor: data.map(({ x, y }) => shade(cell(y, x))),
        hoverBackgroundColor: theme.text,
        borderWidth: 0,
        width: ({ chart }) => (chart.chartArea?.width ?? 0) / size,
        height: ({ chart }) => (chart.chartArea?.height ?? 0) / size,
      };
      return {
        type: "matrix",
        data: { datasets: [cells] },
        options: {
          scales: { x: side(columnsTitle), y: side(rowsTitle) },
          plugins: { tooltip: tooltip(describe) },
        },
      };
    },
    340,
  );
}

export const colourScale = (low, middle, high) =>
  h("div.colour-scale", h("span.ramp"), h("span", low), h("span", middle), h("span", high));
