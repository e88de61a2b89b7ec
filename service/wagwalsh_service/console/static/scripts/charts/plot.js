// Chart.js in the console's colours. It draws on a canvas, tooltips too, so text stays text.

import { fill, h } from "../ui/dom.js";
import { card } from "../ui/parts.js";
import { figures } from "../ui/table.js";

const { Chart } = window;
const darkScheme = matchMedia("(prefers-color-scheme: dark)");
const COLOURS = ["text", "muted", "line", "faint", "surface", "first", "second"];

function readTheme() {
  const style = getComputedStyle(document.documentElement);
  const read = (name) => style.getPropertyValue(`--${name}`).trim();
  const theme = Object.fromEntries(COLOURS.map((name) => [name, read(name)]));
  theme.series = [theme.first, theme.second, ...read("more-series").split(/\s+/)];

  const { defaults } = Chart;
  Object.assign(defaults, { animation: false, maintainAspectRatio: false, locale: "en-US" });
  Object.assign(defaults, { color: theme.muted, borderColor: theme.line });
  defaults.font.family = style.fontFamily;
  theme.font = `${defaults.font.size}px ${style.fontFamily}`;
  defaults.plugins.legend.display = false;
  Object.assign(defaults.plugins.tooltip, { displayColors: false, padding: 10 });
  Object.assign(defaults.plugins.tooltip, {
    backgroundColor: theme.text,
    titleColor: theme.surface,
    bodyColor: theme.surface,
  });
  return theme;
}

/** Draws while it is in the page, and again when the colour scheme changes. */
class PlotElement extends HTMLElement {
  #chart = null;

  #draw = () => {
    this.#chart?.destroy();
    this.#chart = new Chart(this.firstChild, this.configure(readTheme()));
  };

  connectedCallback() {
    this.#draw();
    darkScheme.addEventListener("change", this.#draw);
    document.fonts.addEventListener("loadingdone", this.#draw);
  }

  disconnectedCallback() {
    darkScheme.removeEventListener("change", this.#draw);
    document.fonts.removeEventListener("loadingdone", this.#draw);
    this.#chart.destroy();
    this.#chart = null;
  }
}

customElements.define("chart-plot", PlotElement);

/** `configure(theme)` gives Chart.js's configuration. */
export function plot(label, configure, height = 300) {
  const canvas = h("canvas", { role: "img", "aria-label": label });
  return h("chart-plot", { configure, style: { height: `${height}px` } }, canvas);
}

/**
 * A card with a plot, one sentence on how to read it, and a button that shows its figures instead,
 * since tooltips need a pointer. `build()` gives `{ hint, chart, titles, rows }`, and runs again
 * when one of the `controls` changes.
 */
export function plotCard(title, build, controls = []) {
  const toggle = h("button.quiet.small", { type: "button", ariaPressed: "false" }, "Figures");
  const body = h("div.slot");
  function render() {
    const { hint, chart, titles, rows } = build();
    const shown =
      toggle.ariaPressed === "true" ? h("div.figures", figures(title, titles, rows)) : chart;
    fill(body, hint ? h("p.hint", hint) : null, shown);
  }
  toggle.onclick = () => {
    toggle.ariaPressed = String(toggle.ariaPressed !== "true");
    render();
  };
  for (const control of controls) control?.addEventListener("change", render);
  render();
  return card({ title, tools: [controls, toggle] }, body);
}

export const faded = (colour, opacity) => Chart.helpers.color(colour).alpha(opacity).rgbString();

export function axis(title, format, { ticks, ...rest } = {}) {
  return {
    type: "linear",
    title: { display: Boolean(title), text: title },
    ticks: { callback: (value) => format(value), maxTicksLimit: 7, maxRotation: 0, ...ticks },
    border: { display: false },
    ...rest,
  };
}

/** Grid lines, with the one at zero drawn stronger. */
export const zeroLine = (theme) => ({
  color: ({ tick }) => (tick?.value === 0 ? theme.faint : theme.line),
});

/** A tooltip of one point. `describe(item)` gives its heading, then its lines. */
export const tooltip = (describe) => ({
  filter: (item, at) => at === 0,
  callbacks: {
    title: ([item]) => (item ? describe(item)[0] : ""),
    label: (item) => describe(item).slice(1),
  },
});

/** A legend of the datasets that have a label. */
export const legend = () => ({
  display: true,
  position: "bottom",
  onClick: null,
  labels: { boxWidth: 10, boxHeight: 10, filter: ({ text }) => Boolean(text) },
});
