// What a scoring job found, and its file.

import { download } from "../api.js";
import { commonestFirst } from "../data/columns.js";
import { counted, whole } from "../format.js";
import { classesCard, confusionCard } from "../models/confusion.js";
import { decisionNote, verdict } from "../models/verdict.js";
import { h } from "../ui/dom.js";
import { card, notices, shares } from "../ui/parts.js";
import { actionButton, errorSlot } from "../ui/states.js";

export function scoredFile({ id, result }, tableName = "table") {
  const errors = errorSlot();
  const stem = tableName.replace(/\.\w+(\.gz)?$/, "");
  const save = (selector, label, format) =>
    actionButton(selector, label, errors, () =>
      download(`jobs/${id}/result?format=${format}`, `${stem}-scored.${format}`),
    );
  const bar = ([label, count]) => ({ label, share: count / result.n_rows, text: whole(count) });
  const warned = result.n_rows_with_warnings;
  return [
    card(
      {
        title: `${counted(result.n_rows, "row")} scored`,
        hint:
          "The file has your rows in their order, each with its label and probabilities." +
          (warned ? ` Warnings were written for ${counted(warned, "row")}.` : ""),
      },
      h(
        "div.actions",
        save("button.primary", "Download CSV", "csv"),
        save("button", "Download Parquet", "parquet"),
      ),
      errors,
      decisionNote(result.decision),
      notices(result.warnings),
    ),
    result.metrics
      ? accuracy(result.metrics)
      : card({ title: "Labels given" }, shares(commonestFirst(result.label_counts).map(bar))),
  ];
}

function accuracy(metrics) {
  const method = "which flatter the model if it was trained on them";
  return [
    verdict(metrics, { rows: "this file’s labelled rows", method }),
    h("div.grid", confusionCard(metrics), classesCard(metrics)),
  ];
}
