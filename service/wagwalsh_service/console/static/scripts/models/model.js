// A model's page, and its tabs.

import { aliasButton } from "../aliases/moves.js";
import { datasetNames, get, newest } from "../api.js";
import { modelName } from "../catalog.js";
import { driftTab } from "../drift/live.js";
import { algorithmOf, counted } from "../format.js";
import { go } from "../router.js";
import { linkWith } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { aliasLink, page } from "../ui/parts.js";
import { tabbed } from "../ui/tabs.js";
import { deleteModel, downloadButton } from "./actions.js";
import { thresholdTab } from "./decide.js";
import { detailsTab } from "./details.js";
import { membersTab } from "./members.js";
import { reportTab } from "./report.js";
import { retrainTab } from "./retrain.js";
import { scoreTab } from "./score.js";
import { tryTab } from "./try-row.js";
import { weightsTab } from "./wagged.js";

const TABS = [
  { slug: "report", label: "Report", build: reportTab },
  { slug: "weights", label: "Weights", build: weightsTab, only: "wagged_slp" },
  { slug: "members", label: "Members", build: membersTab },
  { slug: "try", label: "Try a row", build: tryTab },
  { slug: "score", label: "Score a file", build: scoreTab },
  { slug: "drift", label: "Drift", build: driftTab },
  { slug: "threshold", label: "Threshold", build: thresholdTab },
  { slug: "retrain", label: "Retrain", build: retrainTab },
  { slug: "details", label: "Details", build: detailsTab },
];

export async function modelPage({ params: [ref, slug], signal }) {
  const [model, names] = await Promise.all([get(`models/${ref}`, signal), datasetNames(signal)]);
  const tableName = names.get(model.dataset_id);
  const tabs = TABS.filter(({ only = model.algorithm }) => only === model.algorithm);
  const { parent_id } = model.provenance;
  // It may have been deleted, or be on the server that this model was downloaded from.
  const parent = parent_id && (await newest("models", signal)).find(({ id }) => id === parent_id);
  return page(
    {
      title: [h("span.lead-in", "Predicts "), model.target],
      parent: { href: "#/models", label: "Models" },
      about: [
        algorithmOf(model),
        counted(model.classes.length, "class", "classes"),
        tableName && h("a", { href: `#/datasets/${model.dataset_id}` }, tableName),
        h("code", model.id),
        parent &&
          h("span", "Made from ", h("a", { href: `#/models/${parent.id}` }, modelName(parent))),
        model.aliases.length > 0 && h("span.chips", model.aliases.map(aliasLink)),
      ],
      actions: [
        parent &&
          h("a.button", { href: linkWith("/compare", { id: [parent.id, model.id] }) }, "Compare"),
        aliasButton(model),
        downloadButton(model),
        deleteModel(model, { then: () => go("/models", { replace: true }) }),
      ],
    },
    tabbed("This model", `/models/${model.id}`, tabs, slug, model, signal, tableName !== undefined),
  );
}
