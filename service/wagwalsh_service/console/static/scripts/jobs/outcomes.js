// What late labels say of an alias's answers.

import { describeTable } from "../catalog.js";
import { timeCard } from "../charts/timeline.js";
import { counted, day, moment, percent, whole } from "../format.js";
import { classesCard, confusionCard } from "../models/confusion.js";
import { retrainLink } from "../models/retrain.js";
import { metricsTable, verdict } from "../models/verdict.js";
import { h } from "../ui/dom.js";
import { card, facts, isFall, notices } from "../ui/parts.js";
import { figures } from "../ui/table.js";
import { rewordAll } from "../ui/wording.js";

const UNMATCHED = {
  unmatched_labels: {
    not_answered: "Labels whose id has no recorded answer",
    without_id: "Labels with no id",
    blank: "Ids with an empty label",
    unknown_class: "Labels that are no class of the model",
    conflicting: "Labels that disagree about one id",
    repeated: "Labels that repeat an earlier row",
  },
  unmatched_answers: {
    without_label: "Answers whose id has no usable label",
    without_id: "Answers to rows that had no id",
    repeated: "Other answers for an id that was counted",
  },
};

export function outcomes(job, catalog, again) {
  const { result } = job;
  const { metrics } = result;
  const warnings = rewordAll(result.warnings, { linkTo: catalog.linkTo });
  if (!metrics) {
    const hint = "No label could be joined to a recorded answer, so there is nothing to measure.";
    return [
      card({ title: "Nothing matched", hint }, notices(warnings), h("div.actions", again)),
      matchingCard(result),
    ];
  }
  return [
    verdict(metrics, {
      rows: "the answers that were really given",
      warnings: warnings.filter(isFall),
      hasThreshold: result.by_model.some(
        ({ model_id }) => catalog.models.get(model_id)?.decision.threshold,
      ),
      isDoubtful: warnings.some(isFall),
    }),
    h(
      "div.grid",
      matchingCard(
        result,
        warnings.filter((each) => !isFall(each)),
        again,
      ),
      labelledCard(job, catalog),
    ),
    modelsCard(result, catalog),
    periodCards(result),
    h("div.grid", confusionCard(metrics), classesCard(metrics)),
  ];
}

function matchingCard(result, warnings = [], again) {
  const rows = Object.entries(UNMATCHED).flatMap(([side, reasons]) =>
    Object.entries(reasons)
      .filter(([key]) => result[side][key])
      .map(([key, reason]) => [reason, whole(result[side][key])]),
  );
  const counts = [
    ["Labels", whole(result.n_labels)],
    ["Recorded answers", whole(result.n_answers)],
    ["Matched", whole(result.n_matched)],
  ];
  return card(
    { title: "What matched" },
    facts(counts),
    rows.length
      ? figures("What did not match", ["Left out", "Rows"], rows)
      : h("p.hint", "Nothing was left out."),
    notices(warnings),
    again && h("div.actions", again),
  );
}

function labelledCard({ alias, model_id, result: { dataset_id, n_matched } }, catalog) {
  const title = "The labelled rows";
  const table = catalog.tables.get(dataset_id);
  if (!table)
    return card({
      title,
      hint: "Their table has been deleted. Join the labels again for another.",
    });
  const models = [...catalog.models.values()];
  const model =
    models.find(({ aliases }) => aliases.includes(alias)) ?? catalog.models.get(model_id);
  const hint = `${counted(n_matched, "row")} as they were sent, each with its label. Retrain with them, or compare models on them, but not both.`;
  return card(
    { title, hint },
    h("div", catalog.tableLink(dataset_id), h("div.note", describeTable(table))),
    model &&
      h(
        "div.actions",
        h("a.button.primary", { href: retrainLink(model, dataset_id) }, "Retrain with this"),
      ),
  );
}

function modelsCard({ by_model }, catalog) {
  function row({ model_id, first_answered_at: first, last_answered_at: last, metrics }) {
    const heldOut = catalog.models.get(model_id)?.metrics.accuracy;
    const span = [...new Set([moment(first), moment(last)])].join(" to ");
    const about = h("div.note", span, heldOut !== undefined && ` · ${percent(heldOut)} held out`);
    return [[catalog.modelLink(model_id), about], metrics];
  }
  return card({ title: "By model" }, metricsTable("By model", "Model", by_model.map(row)));
}

function periodCards({ period, by_period }) {
  const title = `By ${period}`;
  const named = by_period.map(({ start, metrics }) => [day(start), metrics]);
  const series = (label, key) => ({ label, values: named.map(([, metrics]) => metrics[key]) });
  return h(
    "div.grid",
    named.length > 1 &&
      timeCard("Accuracy over time", {
        hint: `By the ${period} of the answer. The baseline always answers that ${period}’s commonest class.`,
        times: named.map(([label, { n_rows }]) => ({ label, n_rows })),
        series: [series("Accuracy", "accuracy"), series("Baseline", "baseline_accuracy")],
      }),
    card({ title }, metricsTable(title, "From (UTC)", named)),
  );
}
