// What a wagged model learned, and how its training went.

import { get } from "../api.js";
import { line, linePlot, zip } from "../charts/lines.js";
import { axis, faded, plotCard } from "../charts/plot.js";
import { percent, roundPercent, whole } from "../format.js";
import { effectCards } from "./effects.js";

const MAX_LINEAR_EPOCHS = 300;

export async function weightsTab(model, signal) {
  const view = await get(`models/${model.id}/weights`, signal);
  return [effectCards(model, view), model.report.history && historyCard(model.report.history)];
}

function historyCard({ epochs, accuracy, mean_accuracy, lowest_accuracy, highest_accuracy }) {
  const series = [mean_accuracy, accuracy, lowest_accuracy, highest_accuracy];
  const titles = ["Mean of the members", "First member", "Lowest", "Highest"];
  const lines = (theme) => {
    const [mean, first, lowest, highest] = series.map((values) => zip(epochs, values));
    const band = faded(theme.first, 0.14);
    return [
      line(mean, theme.first, { label: titles[0], pointRadius: epochs.length < 12 ? 3 : 0 }),
      line(first, theme.second, { label: titles[1], borderWidth: 1 }),
      line(lowest, band, { label: "Lowest to highest", borderWidth: 0, fill: "+1" }),
      line(highest, band, { borderWidth: 0 }),
    ];
  };
  const last = Math.max(epochs.at(-1), 2);
  const type = last > MAX_LINEAR_EPOCHS ? "logarithmic" : "linear";
  return plotCard("Training accuracy by epoch", () => ({
    hint: "Where the blue mean levels off the members have learned what they can, and the band shows how much they differ.",
    chart: linePlot({
      label: "Training accuracy by epoch",
      lines,
      x: axis("Epoch", whole, {
        type,
        min: 1,
        max: last,
        ticks: { precision: 0, maxTicksLimit: 11 },
      }),
      y: axis("Accuracy on training rows", roundPercent),
      describe: ({ raw, dataIndex }) => [
        `Epoch ${whole(raw.x)}`,
        ...series.map((values, at) => `${titles[at]}: ${percent(values[dataIndex])}`),
      ],
    }),
    titles: ["Epoch", ...titles],
    rows: epochs.map((epoch, at) => [whole(epoch), ...series.map((values) => percent(values[at]))]),
  }));
}
