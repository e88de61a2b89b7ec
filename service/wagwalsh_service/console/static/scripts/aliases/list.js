// Every alias: where it points, and how its model is doing.

import { loadCatalog } from "../catalog.js";
import { DEFAULT_HOURS } from "../drift/state.js";
import { moment } from "../format.js";
import { h } from "../ui/dom.js";
import { badge, page } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { fetchPage, pager, table, unseen } from "../ui/table.js";
import { readHealth } from "./health.js";
import { aliasActions } from "./moves.js";

export async function aliasesPage({ query, signal }) {
  const [listing, catalog] = await Promise.all([
    fetchPage("aliases", query, signal),
    loadCatalog(signal),
  ]);
  const head = {
    title: "Aliases",
    about: "A stable name for a model. Open one to see how its model is doing, or to replace it.",
  };
  if (!listing.total) {
    const start = h("a.button.primary", { href: "#/models" }, "Choose a model");
    return page(head, empty("No aliases yet", "Open a model and press “Set alias”.", start));
  }
  // One at a time, since each may make the server load a model.
  let turn = Promise.resolve();
  function nameCell(alias) {
    const state = h("span.note", { ariaBusy: "true" }, "Checking…");
    turn = turn
      .then(() => readHealth(alias, DEFAULT_HOURS, signal))
      .catch((error) => ({ state: "Not known", meaning: error.message }))
      .then(({ state: text, tone, meaning }) =>
        state.replaceWith(h("span", { title: meaning }, badge(text, tone))),
      );
    return [
      h("div.chips", h("a.name", { href: `#/aliases/${alias.name}` }, alias.name), state),
      h("div.note", `Recording ${alias.record ? "on" : "off"}`),
    ];
  }
  const columns = [
    { title: "Alias", cell: nameCell },
    { title: "Model", cell: ({ model_id }) => catalog.modelCell(model_id) },
    { title: "Last moved", cell: ({ updated_at }) => moment(updated_at), look: "tight minor" },
    {
      title: unseen("Actions"),
      cell: (alias) => h("div.actions.end", aliasActions(alias, catalog, { inRow: true })),
      look: "controls minor",
    },
  ];
  return page(
    head,
    h("div.card", table("Aliases", columns, listing.items), pager("/aliases", listing)),
  );
}
