// Every alias: where it points, where it has pointed, and moving it.

import { MAX_PAGE_SIZE, call, get, newest } from "../api.js";
import { moment, quoted, shortId } from "../format.js";
import { deleteButton } from "../ui/deleting.js";
import { infoDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { page } from "../ui/parts.js";
import { deferred, empty } from "../ui/states.js";
import { fetchPage, pager, table, unseen } from "../ui/table.js";
import { modelName } from "./actions.js";
import { confirmMove, describeModel, moveAlias } from "./alias-moves.js";

export async function aliasesPage({ query, signal }) {
  const [listing, stored] = await Promise.all([
    fetchPage("aliases", query, signal),
    newest("models", signal),
  ]);
  const models = new Map(stored.map((model) => [model.id, model]));
  const head = {
    title: "Aliases",
    about: "A stable name for a model. Move it to put a new one into service.",
  };
  if (!listing.total) {
    const start = h("a.button.primary", { href: "#/models" }, "Choose a model");
    return page(head, empty("No aliases yet", "Open a model and press “Set alias”.", start));
  }
  function modelCell({ model_id }) {
    const model = models.get(model_id);
    const link = h("a", { href: `#/models/${model_id}` }, model ? modelName(model) : model_id);
    return [link, model && h("div.note", describeModel(model))];
  }
  const columns = [
    { title: "Alias", cell: ({ name }) => h("span.name", name) },
    { title: "Model", cell: modelCell },
    { title: "Last moved", cell: ({ updated_at }) => moment(updated_at), look: "tight minor" },
    { title: unseen("Actions"), cell: (alias) => actions(alias, models), look: "controls" },
  ];
  return page(
    head,
    h("div.card", table("Aliases", columns, listing.items), pager("/aliases", listing)),
  );
}

function actions(alias, models) {
  const { name } = alias;
  const button = (selector, label, onclick) =>
    h(
      selector,
      {
        type: "button",
        "aria-label": `${label} ${name}`,
        "data-focus": `${label} ${name}`,
        onclick,
      },
      label,
    );
  return h(
    "div.actions.end",
    button("button.small", "Move", () => moveAlias(alias, models)),
    button("button.quiet.small", "Roll back", () => rollBack(name)),
    button("button.quiet.small", "History", () =>
      infoDialog(
        `History of ${quoted(name)}`,
        deferred(() => history(name)),
      ),
    ),
    deleteButton({
      path: `aliases/${name}`,
      what: `the alias ${quoted(name)}`,
      consequence: "Calls that use this name will fail, and its history is lost. Its model stays.",
      inRow: true,
    }),
  );
}

const rollBack = (name) =>
  confirmMove({
    title: `Roll back ${quoted(name)}?`,
    body: h("p", "It goes back to the model that it named before its latest move."),
    confirm: "Roll back",
    move: () => call("POST", `aliases/${name}/rollback`),
  });

async function history(name) {
  const { items } = await get(`aliases/${name}/history?limit=${MAX_PAGE_SIZE}`);
  const what = ({ action, previous_model_id }) =>
    action === "rollback" ? "Rolled back" : previous_model_id ? "Moved" : "Created";
  const columns = [
    { title: "When", cell: ({ created_at }) => moment(created_at) },
    { title: "What", cell: what },
    {
      title: "Model",
      cell: ({ model_id }) => h("a", { href: `#/models/${model_id}` }, shortId(model_id)),
    },
  ];
  return table("History", columns, items);
}
