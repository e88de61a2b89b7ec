// Choosing a stored table, or uploading one in passing, and then its columns.

import { get } from "../api.js";
import { describeTable } from "../catalog.js";
import { restore } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { uploadsInPassing } from "./in-passing.js";

const tableOption = (table) => [table.id, `${table.name} · ${describeTable(table)}`];

export const tableSelect = ({ tables }) =>
  select([["", "Choose a table"], ...[...tables.values()].map(tableOption)], { required: true });

/** Its `startJob(path, body, signal)` is for a job on the chosen table. */
export function tablePicker(label, catalog, hint) {
  const control = tableSelect(catalog);
  let refused = null;
  const announce = () => control.dispatchEvent(new Event("input", { bubbles: true }));
  const uploads = uploadsInPassing(catalog, {
    onAdd(table) {
      const [value, text] = tableOption(table);
      control.firstChild.after(h("option", { value }, text));
      control.value = value;
      announce();
      // Another file, after a refusal, takes the place of the one that was refused.
      uploads.remove(refused);
    },
    onRemove(id) {
      const wasChosen = control.value === id;
      [...control.options].find(({ value }) => value === id).remove();
      if (wasChosen) announce();
    },
  });
  const element = field(label, control, hint);
  const row = h("div.with-button");
  control.replaceWith(row);
  row.append(control, uploads.button);

  function start(...request) {
    const id = control.value;
    return uploads.start([id], ...request).catch((error) => {
      refused = id;
      throw error;
    });
  }
  return { control, element, startJob: start };
}

/** Calls `offer` with the names of the chosen table's columns, now and when the choice changes. */
export function followColumns(table, offer, signal) {
  async function update() {
    const id = table.value;
    // A table that cannot be fetched is refused, with the reason, when the form is sent.
    const found = id && (await get(`datasets/${id}`, signal).catch(() => null));
    if (id === table.value && !signal.aborted)
      offer(found ? found.columns.map(({ name }) => name) : []);
  }
  table.addEventListener("input", update);
  return update();
}

/** Keeps the chosen table's columns on offer in `selects`, by name, after their first option. */
export function offerColumns(table, selects, signal) {
  function offer(names) {
    for (const [key, control] of Object.entries(selects)) {
      const options = names.map((name) => h("option", { value: name }, name));
      fill(control, control.firstChild, options).value = "";
      restore(key, control);
    }
  }
  return followColumns(table, offer, signal);
}
