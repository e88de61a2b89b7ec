// The tab that trains a model again, with its own options, on the tables that the user ticks.

import { describeTable, loadCatalog } from "../catalog.js";
import { uploadButton } from "../data/picker.js";
import { counted, quoted } from "../format.js";
import { startJob } from "../jobs/status.js";
import { refresh } from "../router.js";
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
  const boxes = [...catalog.tables.keys()].map((id) => checkbox({ value: id, checked: isOwn(id) }));
  const ticked = rememberTicks("dataset_ids", boxes);
  function entry(box) {
    const table = catalog.tables.get(box.value);
    const own = isOwn(table.id) && [" ", badge("Trained on", "accent")];
    const about = `${describeTable(table)} · ${counted(table.n_columns, "column")}`;
    return checkField([table.name, own], box, about);
  }
  const total = h("span.note", { role: "status" });
  function count() {
    const nRows = ticked().reduce((sum, id) => sum + catalog.tables.get(id).n_rows, 0);
    fill(total, `${counted(nRows, "row")} in ${counted(ticked().length, "table")}`);
  }
  count();
  const upload = uploadButton(catalog, ({ id }) => {
    keep("dataset_ids", [...ticked(), id]);
    refresh();
  });
  function submit() {
    if (!ticked().length) throw new InputError("Tick at least one table.");
    // Oldest first, as the rows came.
    return startJob(`models/${model.id}/retrain`, { dataset_ids: ticked().reverse() }, signal);
  }
  const isLost =
    !model.dataset_ids.length || model.dataset_ids.some((id) => !catalog.tables.has(id));
  const message =
    "Not all the rows that this model learned from are stored here. The new one will know only the tables that you tick.";
  const hint = `A new model with this one’s options, columns and decision rule. Each table needs ${quoted(model.target)}. Hold the newest rows back, to compare on. No alias moves.`;
  const tickedFirst = boxes.toSorted((a, b) => b.checked - a.checked);
  return card(
    { title: "Retrain", hint },
    isLost && notices([{ message }]),
    requestForm(
      { action: "Retrain", others: [upload, total], controls: {}, catalog, submit },
      h(
        "fieldset",
        { onchange: count },
        h("legend", "Tables to learn from"),
        h("div.ticks", tickedFirst.map(entry)),
      ),
    ),
  );
}
