// A model's page, and its tabs.

import { datasetNames, get } from "../api.js";
import { algorithmOf, counted } from "../format.js";
import { go } from "../router.js";
import { h } from "../ui/dom.js";
import { badge, page } from "../ui/parts.js";
import { deferred } from "../ui/states.js";
import { deleteModel, downloadButton } from "./actions.js";
import { aliasButton } from "./alias-moves.js";
import { detailsTab } from "./details.js";
import { membersTab } from "./members.js";
import { reportTab } from "./report.js";
import { scoreTab } from "./score.js";
import { tryTab } from "./try-row.js";
import { weightsTab } from "./wagged.js";

const TABS = [
  { slug: "report", label: "Report", build: reportTab },
  { slug: "weights", label: "Weights", build: weightsTab, only: "wagged_slp" },
  { slug: "members", label: "Members", build: membersTab },
  { slug: "try", label: "Try a row", build: tryTab },
  { slug: "score", label: "Score a file", build: scoreTab },
  { slug: "details", label: "Details", build: detailsTab },
];

export async function modelPage({ params: [ref, slug], signal }) {
  const [model, names] = await Promise.all([get(`models/${ref}`, signal), datasetNames(signal)]);
  const tableName = names.get(model.dataset_id);
  const tabs = TABS.filter(({ only = model.algorithm }) => only === model.algorithm);
  const current = tabs.find((tab) => tab.slug === slug) ?? tabs[0];
  const link = (tab) =>
    h(
      "a",
      {
        href: `#/models/${model.id}/${tab.slug}`,
        ariaCurrent: tab === current ? "page" : null,
        "data-focus": tab.slug,
      },
      tab.label,
    );
  return page(
    {
      title: [h("span.lead-in", "Predicts "), model.target],
      parent: { href: "#/models", label: "Models" },
      about: [
        algorithmOf(model),
        counted(model.classes.length, "class", "classes"),
        tableName && h("a", { href: `#/datasets/${model.dataset_id}` }, tableName),
        h("code", model.id),
        model.aliases.length > 0 &&
          h(
            "span.chips",
            model.aliases.map((name) => badge(name, "accent")),
          ),
      ],
      actions: [
        aliasButton(model),
        downloadButton(model),
        deleteModel(model, { then: () => go("/models", { replace: true }) }),
      ],
    },
    h("nav.tabs", { "aria-label": "This model" }, tabs.map(link)),
    deferred(async () =>
      h("div.stack", await current.build(model, signal, tableName !== undefined)),
    ),
  );
}
