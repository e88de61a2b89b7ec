// An alias's page, and its tabs.

import { get } from "../api.js";
import { describeModel, loadCatalog, modelName } from "../catalog.js";
import { moment } from "../format.js";
import { scoringCards } from "../models/score.js";
import { go } from "../router.js";
import { h } from "../ui/dom.js";
import { badge, card, notices, page } from "../ui/parts.js";
import { fetchPage, pager, table } from "../ui/table.js";
import { tabbed } from "../ui/tabs.js";
import { labelsTab } from "./labels.js";
import { aliasActions } from "./moves.js";
import { healthTab } from "./overview.js";

const TABS = [
  { slug: "health", label: "Health", build: healthTab },
  { slug: "labels", label: "Late labels", build: labelsTab },
  { slug: "score", label: "Score a file", build: scoreTab },
  { slug: "history", label: "History", build: historyTab },
];

export async function aliasPage({ params: [name, slug], query, signal }) {
  const [alias, catalog] = await Promise.all([get(`aliases/${name}`, signal), loadCatalog(signal)]);
  const model =
    catalog.models.get(alias.model_id) ?? (await get(`models/${alias.model_id}`, signal));
  return page(
    {
      title: [h("span.lead-in", "Alias "), name],
      parent: { href: "#/aliases", label: "Aliases" },
      about: [
        h("a", { href: `#/models/${model.id}` }, modelName(model)),
        describeModel(model),
        alias.record ? badge("Recording on", "good") : badge("Recording off"),
      ],
      actions: aliasActions(alias, catalog, { then: () => go("/aliases", { replace: true }) }),
    },
    tabbed("This alias", `/aliases/${name}`, TABS, slug, { alias, model, catalog, query }, signal),
  );
}

function scoreTab({ alias, model, catalog }, signal) {
  return scoringCards(model, alias.name, catalog, signal);
}

async function historyTab({ alias: { name }, catalog, query }, signal) {
  const listing = await fetchPage(`aliases/${name}/history`, query, signal);
  const what = ({ action, previous_model_id, forced, created_at }) => [
    h(
      "div.chips",
      h(
        "span.name",
        action === "rollback" ? "Rolled back" : previous_model_id ? "Moved" : "Created",
      ),
      forced && badge("Forced", "warning"),
    ),
    h("div.note", moment(created_at)),
  ];
  const where = ({ model_id, note, differences }) =>
    h(
      "div.slot.close",
      h("div", catalog.modelCell(model_id)),
      note && h("p.written", note),
      notices(differences.map((message) => ({ message }))),
    );
  const columns = [
    { title: "What", cell: what },
    { title: "To which model, and why", cell: where, look: "most" },
  ];
  return card(
    { title: "History" },
    table("History", columns, listing.items),
    pager(`/aliases/${name}/history`, listing),
  );
}
