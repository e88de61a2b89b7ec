// What a scoring job found, and its file.

import { download } from "../api.js";
import { commonestFirst } from "../data/columns.js";
import { driftCard, driftDetails } from "../drift/report.js";
import { counted, quoted, whole } from "../format.js";
import { classesCard, confusionCard } from "../models/confusion.js";
import { decisionNote, verdict } from "../models/verdict.js";
import { h } from "../ui/dom.js";
import { card, notices, shares } from "../ui/parts.js";
import { actionButton, errorSlot } from "../ui/states.js";
import { rewordAll } from "../ui/wording.js";
import { segmentCards } from "./segments.js";

const MEASURED = {
  rows: "this file’s labelled rows",
  method: "which flatter the model if it was trained on them",
};

export function scoredFile({ id, dataset_id, spec, result }, { tables }, again) {
  const { drift, metrics, contributions } = result;
  const errors = errorSlot();
  const stem = (tables.get(dataset_id)?.name ?? "table").replace(/\.\w+(\.gz)?$/, "");
  const save = (selector, label, format) =>
    actionButton(selector, label, errors, () =>
      download(`jobs/${id}/result?format=${format}`, `${stem}-scored.${format}`),
    );
  const bar = ([label, count]) => ({ label, share: count / result.n_rows, text: whole(count) });
  // Drift plots the labels of the model's own rule, which a job's threshold replaces.
  const isPlotted = drift && drift.status !== "too_few_rows" && spec.threshold === undefined;
  const title = spec.threshold === undefined ? "Labels given" : "Labels at this job’s threshold";
  // The card below says what has drifted.
  const warnings = result.warnings.filter(({ code }) => code !== "drift");
  const warned = result.n_rows_with_warnings;
  return [
    card(
      {
        title: `${counted(result.n_rows, "row")} scored`,
        hint:
          "The file has your rows in their order, each with its label and probabilities." +
          (contributions
            ? ` Its reasons say what makes ${quoted(contributions.toward)} likelier.`
            : "") +
          (warned ? ` Warnings were written for ${counted(warned, "row")}.` : ""),
      },
      h(
        "div.actions",
        save("button.primary", "Download CSV", "csv"),
        save("button", "Download Parquet", "parquet"),
        again,
      ),
      errors,
      decisionNote(result.decision),
      notices(rewordAll(warnings, { tableId: tables.get(dataset_id)?.id })),
    ),
    metrics && verdict(metrics, { ...MEASURED, hasThreshold: result.decision.threshold !== null }),
    drift && driftCard(drift),
    !metrics && !isPlotted && card({ title }, shares(commonestFirst(result.label_counts).map(bar))),
    result.segments && segmentCards(result),
    drift && driftDetails(drift),
    metrics && h("div.grid", confusionCard(metrics), classesCard(metrics)),
  ];
}
