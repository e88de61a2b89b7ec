// The tab that trains a model again, with its own options, on the tables that the user ticks.

import { describeTable, loadCatalog } from "../catalog.js";
import { uploadsInPassing } from "../data/in-passing.js";
import { counted, quoted } from "../format.js";
import { trainAgainLink } from "../jobs/status.js";
import { keep, linkWith, rememberTicks } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { InputError, checkField, checkbox } from "../ui/forms.js";
import { badge, card, notices } from "../ui/parts.js";
import { requestForm } from "../ui/refusals.js";

/** To this tab, with the model's own tables ticked, and perhaps one more. */
export const retrainLink = ({ id, dataset_ids }, added) =>
  linkWith(`/models/${id}/retrain`, {
    dataset_ids: added && [...new Set([...dataset_ids, added])],
  });

export async function retrainTab(model, signal) {
  const catalog = await loadCatalog(signal);
  const isOwn = (id) => model.dataset_ids.includes(id);
  const list = h("div.ticks", { onchange: count });
  const total = h("span.note", { role: "status" });
  let ids = [...catalog.tables.keys()];
  let ticked;

  function entry(box) {
    const table = catalog.tables.get(box.value);
    const own = isOwn(table.id) && [" ", badge("Trained on", "accent")];
    return checkField([table.name, own], box, describeTable(table));
  }
  function count() {
    const nRows = ticked().reduce((sum, id) => sum + catalog.tables.get(id).n_rows, 0);
    fill(total, `${counted(nRows, "row")} in ${counted(ticked().length, "table")}`);
  }
  function paint() {
    const boxes = ids.map((id) => checkbox({ value: id, checked: isOwn(id) }));
    ticked = rememberTicks("dataset_ids", boxes);
    fill(list, boxes.toSorted((a, b) => b.checked - a.checked).map(entry));
    count();
  }
  paint();
  const uploads = uploadsInPassing(catalog, {
    onAdd({ id }) {
      keep("dataset_ids", [...ticked(), id]);
      ids = [id, ...ids];
      paint();
    },
    onRemove(id) {
      ids = ids.filter((each) => each !== id);
      paint();
    },
  });
  function submit() {
    if (!ticked().length) throw new InputError("Tick at least one table.");
    // Oldest first, as the rows came.
    const dataset_ids = ticked().reverse();
    return uploads.start(dataset_ids, `models/${model.id}/retrain`, { dataset_ids }, signal);
  }
  const isLost =
    !model.dataset_ids.length || model.dataset_ids.some((id) => !catalog.tables.has(id));
  const message =
    "Not all the rows that this model learned from are stored here. The new one will know only the tables that you tick.";
  const hint = `A new model with this one’s options, columns and decision rule. Each table needs ${quoted(model.target)}. Hold the newest rows back, to compare on. No alias moves.`;
  const canVary = model.provenance.options && model.dataset_ids.length === 1 && !isLost;
  const href = trainAgainLink(model);
  const tools = canVary ? h("a.button.small", { href }, "Train with other options") : null;
  return card(
    { title: "Retrain", hint, tools },
    isLost && notices([{ message }]),
    requestForm(
      { action: "Retrain", others: [uploads.button, total], controls: {}, catalog, submit },
      h("fieldset", h("legend", "Tables to learn from"), list),
    ),
  );
}
