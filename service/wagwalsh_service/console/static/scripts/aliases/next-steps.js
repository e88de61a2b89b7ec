// The way from a model in doubt to its replacement, with the step that is due.

import { get } from "../api.js";
import { modelName } from "../catalog.js";
import { retrainLink } from "../models/retrain.js";
import { linkWith } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { badge, card } from "../ui/parts.js";
import { moveAlias } from "./moves.js";

const LATEST_COMPARISONS = 20;

/** The newest model that was made from this one, at any remove, since the alias last moved. */
function challengerOf(alias, models) {
  const descends = ({ provenance: { parent_id } }) =>
    parent_id === alias.model_id || (models.has(parent_id) && descends(models.get(parent_id)));
  const isNew = ({ created_at }) => new Date(created_at) > new Date(alias.updated_at);
  return [...models.values()].find((model) => isNew(model) && descends(model));
}

async function comparisonOf(ids, signal) {
  const path = `jobs?kind=comparison&status=succeeded&limit=${LATEST_COMPARISONS}`;
  return (await get(path, signal)).items.find(({ result }) =>
    ids.every((id) => result.models.some(({ model_id }) => model_id === id)),
  );
}

function whatIsDue(alias, health, challenger, comparison, catalog) {
  const rival = challenger && catalog.modelLink(challenger.id);
  if (comparison) {
    const { best_model_id: best, models } = comparison.result;
    const link = h("a", { href: `#/jobs/${comparison.id}` }, "the comparison");
    if (models.some(({ trained_on_dataset }) => trained_on_dataset))
      return [
        "Compare",
        ["A model had learned from the table of ", link, ". Compare on newer rows."],
      ];
    if (best === challenger.id) return ["Promote", [rival, " won ", link, "."]];
    return [null, [rival, " did not win ", link, ", so the figures give no reason to move."]];
  }
  if (challenger) return ["Compare", [rival, " is new. Compare it on rows that neither has seen."]];
  if (health.state === "Doing worse") return ["Retrain", "Retrain with the labelled rows."];
  if (health.hasDrifted)
    return health.real?.isJudged
      ? [null, "The latest labels show no clear fall. Add newer ones as they arrive."]
      : ["Add labels", "Late labels will show what the drift costs."];
  if (health.state === "No reference") return ["Retrain", "A retrained model can be watched."];
  return alias.record
    ? [null, "Nothing is due. Add labels as they arrive."]
    : ["Add labels", "Turn on recording now, so that labels can be joined to its answers later."];
}

export async function nextSteps(alias, model, health, catalog, signal) {
  const challenger = challengerOf(alias, catalog.models);
  const ids = [model.id, challenger?.id];
  const comparison = challenger && (await comparisonOf(ids, signal));
  const [due, advice] = whatIsDue(alias, health, challenger, comparison, catalog);
  const labelled = health.joined
    .map(({ result }) => result.dataset_id)
    .concat(health.files.filter(({ result }) => result.metrics).map((job) => job.dataset_id))
    .find((id) => catalog.tables.has(id));
  const step = (selector, properties, title, about) =>
    h(
      `${selector}.option`,
      { ...properties, ariaCurrent: title === due ? "step" : null },
      h("span.chips", h("strong", title), title === due && badge("Next", "accent")),
      h("span.note", about),
    );
  const link = (href, ...words) => step("a.button", { href }, ...words);
  const promote = () => moveAlias(alias, catalog, challenger?.id);
  return card(
    { title: "Next step" },
    health.hasDrifted &&
      h("p", "First check where the rows come from: retraining does not mend a broken feed."),
    h("p", advice),
    h(
      "div.options.steps",
      link(`#/aliases/${alias.name}/labels`, "Add labels", "Measure its real accuracy"),
      link(retrainLink(model, labelled), "Retrain", "Same options, newer rows"),
      challenger
        ? link(linkWith("/compare", { id: ids }), "Compare", `With ${modelName(challenger)}`)
        : link(linkWith("/models", { picked: model.id }), "Compare", "Pick another model"),
      step("button", { type: "button", onclick: promote }, "Promote", "Move this alias"),
    ),
  );
}
