// Every model, with a way to pick some for comparison.

import { datasetNames, upload } from "../api.js";
import { modelName } from "../catalog.js";
import {
  algorithmOf,
  brief,
  counted,
  decimal,
  dotted,
  instant,
  percent,
  shortId,
} from "../format.js";
import { currentVisit, go } from "../router.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, field } from "../ui/forms.js";
import { aliasLink, badge, isSerious, page, toast } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { fetchPage, pager, table } from "../ui/table.js";
import { MAX_COMPARED } from "./compare.js";

export async function modelsPage({ query, signal }) {
  const [listing, names] = await Promise.all([
    fetchPage("models", query, signal),
    datasetNames(signal),
  ]);
  const head = {
    title: "Models",
    about: "Newest first. Every figure comes from rows that the model was not trained on.",
    actions: h("button", { type: "button", onclick: uploadModel }, "Upload a model file"),
  };
  if (!listing.total) {
    const start = h("a.button.primary", { href: "#/" }, "Choose a table");
    return page(
      head,
      empty("No models yet", "Add a table, choose the column to predict, and train.", start),
    );
  }

  const picking = picker(new Set(query.getAll("picked")));
  const tableOf = ({ dataset_id }) =>
    names.get(dataset_id) ?? (dataset_id ? "A deleted table" : "Uploaded model");
  const columns = [
    { title: "Pick", cell: picking.box, look: "tick" },
    { title: "Predicts", cell: (model) => nameCell(model, tableOf(model)) },
    { title: "Table", cell: tableOf, look: "minor" },
    {
      title: "Accuracy",
      cell: ({ metrics }) => h("strong", percent(metrics.accuracy)),
      look: "number",
    },
    {
      title: "Baseline",
      cell: ({ metrics }) => percent(metrics.baseline_accuracy),
      look: "number minor",
    },
    { title: "AUC", cell: ({ metrics }) => decimal(metrics.auc), look: "number minor" },
    { title: "Log loss", cell: ({ metrics }) => decimal(metrics.log_loss), look: "number minor" },
    { title: "Created", cell: (model) => instant(model.created_at), look: "number minor" },
  ];
  const pages = pager("/models", listing);
  pages?.addEventListener("click", picking.carryOver);
  return page(head, h("div.card", picking.element, table("Models", columns, listing.items), pages));
}

function nameCell(model, tableName) {
  const { threshold } = model.decision;
  const nWarnings = model.warnings.filter(isSerious).length;
  return [
    h(
      "div.chips",
      h("a.name", { href: `#/models/${model.id}` }, model.target),
      model.aliases.map(aliasLink),
      model.damaged && badge("Damaged file", "warning"),
      nWarnings > 0 && badge(counted(nWarnings, "warning"), "warning"),
    ),
    h(
      "div.note",
      dotted(
        algorithmOf(model),
        counted(model.features.length, "column"),
        threshold !== null && `threshold ${brief(threshold)}`,
        shortId(model.id),
      ),
    ),
    h("div.note.when-narrow", dotted(tableName, instant(model.created_at))),
  ];
}

function picker(picked) {
  const parameters = (name) => new URLSearchParams([...picked].map((id) => [name, id]));
  const compare = h(
    "button.small",
    { type: "button", onclick: () => go(`/compare?${parameters("id")}`) },
    "Compare",
  );
  const advice = h("span.note", { role: "status" });
  function paint() {
    compare.disabled = picked.size < 2 || picked.size > MAX_COMPARED;
    fill(
      advice,
      compare.disabled
        ? `Pick 2 to ${MAX_COMPARED} models to see them side by side.`
        : `${picked.size} picked`,
    );
  }
  function box(model) {
    const onchange = ({ target }) => {
      if (target.checked) picked.add(model.id);
      else picked.delete(model.id);
      paint();
    };
    return checkbox({
      checked: picked.has(model.id),
      "aria-label": `Pick ${modelName(model)}`,
      onchange,
    });
  }
  /** Adds the picks to a link to another page of the list, as it is followed. */
  function carryOver({ target }) {
    if (target.hash && picked.size) target.hash += `&${parameters("picked")}`;
  }
  paint();
  return { element: h("div.actions", compare, advice), box, carryOver };
}

async function uploadModel() {
  const input = h("input", { type: "file", required: true });
  const visit = currentVisit();
  let model;
  const uploaded = await formDialog({
    title: "Upload a model file",
    body: field("Model file", input, "One that was downloaded from any wagwalsh server."),
    confirm: "Upload",
    submit: async () => (model = await upload("models", input.files[0])),
  });
  if (!uploaded) return;
  if (visit.aborted) toast(`The model ${shortId(model.id)} is uploaded.`);
  else go(`/models/${model.id}`);
}
