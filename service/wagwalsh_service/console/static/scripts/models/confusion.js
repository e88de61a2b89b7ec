// The confusion matrix, and each class's figures.

import { plotCard } from "../charts/plot.js";
import { counted, decimal, longest, percent, quoted, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { card, facts } from "../ui/parts.js";
import { heatTable, table } from "../ui/table.js";

const FEW_CLASSES = 8;
const SHOWN_MISTAKES = 5;
// Names head the columns while they take about a phone's width, in letters.
const ROOM_FOR_NAMES = 30;

const nameCell = (label) => h("div.row-name.wraps", label);

export function confusionCard({ confusion_matrix: matrix, per_class: classes }) {
  const labels = classes.map(({ label }) => label);
  const pairs = matrix
    .flatMap((counts, actual) => counts.map((count, given) => ({ actual, given, count })))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  const mistakes = pairs.filter(({ actual, given }) => actual !== given);
  const inWords = ({ actual, given, count }) =>
    `${counted(count, "row")} of ${quoted(labels[actual])} labelled ${quoted(labels[given])}`;
  const isLarge = labels.length > FEW_CLASSES;
  function cell(actual, given) {
    const count = matrix[actual][given];
    return {
      text: count || !isLarge ? whole(count) : "",
      // The root keeps a few mistakes visible beside a full diagonal.
      strength: count && Math.sqrt(count / classes[actual].support),
      tone: actual === given ? "first" : "second",
      title: inWords({ actual, given, count }),
    };
  }
  const commonest = mistakes.slice(0, labels.length > 3 ? SHOWN_MISTAKES : 0);
  const element = plotCard("Confusion matrix", () => ({
    hint: "Each row is a true class: blue cells are right answers, and orange ones are mistakes.",
    chart: [
      matrixOf(labels, cell),
      commonest.length > 0 &&
        facts(
          [["Commonest mistakes", commonest.map((pair) => h("div", inWords(pair)))]],
          "facts.mistakes",
        ),
    ],
    titles: ["True class", "Label given", "Rows"],
    rows: [...mistakes, ...pairs.filter(({ actual, given }) => actual === given)].map(
      ({ actual, given, count }) => [
        nameCell(labels[actual]),
        nameCell(labels[given]),
        whole(count),
      ],
    ),
  }));
  element.classList.toggle("full", isLarge || (labels.length > 3 && !areShort(labels)));
  return element;
}

const areShort = (labels) => longest(labels) <= Math.max(2, ROOM_FOR_NAMES / labels.length);

/** Where names would not fit above their columns, the classes are numbered. */
function matrixOf(labels, cell) {
  const isNamed = labels.length <= 3 || areShort(labels);
  const columns = isNamed ? labels : labels.map((_, at) => `${at + 1}`);
  const rows = isNamed ? labels : labels.map((label, at) => `${label} (${at + 1})`);
  const titles = { rowsTitle: "True class", columnsTitle: "Label given" };
  return heatTable({ label: "Confusion matrix", rows, columns, cell, ...titles });
}

export function classesCard({ per_class: classes }) {
  const figure = (title, key, format, look = "number") => ({
    title,
    look,
    cell: (own) => format(own[key]),
  });
  const columns = [
    { title: "Class", cell: ({ label }) => nameCell(label) },
    figure("Rows", "support", whole),
    figure("Precision", "precision", percent),
    figure("Recall", "recall", percent),
    figure("F1", "f1", decimal, "number minor"),
    figure("AUC", "auc", decimal, "number minor"),
  ];
  return card(
    {
      title: "By class",
      hint: "Precision is how often a label is right, and recall is how much of a class is found.",
    },
    table("By class", columns, classes),
  );
}
