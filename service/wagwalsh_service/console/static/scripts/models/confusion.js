// The confusion matrix, and each class's figures.

import { counted, decimal, percent, quoted, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { card } from "../ui/parts.js";
import { figures, heatTable } from "../ui/table.js";

const FEW_CLASSES = 8;

export function confusionCard({ confusion_matrix: matrix, per_class: classes }) {
  const labels = classes.map(({ label }) => label);
  const isLarge = labels.length > FEW_CLASSES;
  function cell(actual, given) {
    const count = matrix[actual][given];
    return {
      text: count || !isLarge ? whole(count) : "",
      // The root keeps a few mistakes visible beside a full diagonal.
      strength: count && Math.sqrt(count / classes[actual].support),
      tone: actual === given ? "first" : "second",
      title: `${counted(count, "row")} of ${quoted(labels[actual])} labelled ${quoted(labels[given])}`,
    };
  }
  const title = "Confusion matrix";
  const element = card(
    {
      title,
      hint: "Each row is a true class: blue cells are right answers, and orange ones are mistakes.",
    },
    heatTable({
      label: title,
      rows: labels,
      columns: labels,
      rowsTitle: "True class",
      columnsTitle: "Label given",
      cell,
    }),
  );
  element.classList.toggle("full", isLarge);
  return element;
}

export function classesCard({ per_class: classes }) {
  const row = (c) => [
    c.label,
    whole(c.support),
    percent(c.precision),
    percent(c.recall),
    decimal(c.f1),
    decimal(c.auc),
  ];
  return card(
    {
      title: "By class",
      hint: "Precision is how often a label is right, and recall is how much of a class is found.",
    },
    figures("By class", ["Class", "Rows", "Precision", "Recall", "F1", "AUC"], classes.map(row)),
  );
}
