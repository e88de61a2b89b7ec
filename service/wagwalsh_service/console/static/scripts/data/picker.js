// Choosing a stored table, or uploading one in passing, and then its columns.

import { get } from "../api.js";
import { describeTable } from "../catalog.js";
import { restore } from "../ui/choices.js";
import { infoDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";
import { uploader } from "./uploader.js";

const tableOption = (table) => [table.id, `${table.name} · ${describeTable(table)}`];

export const tableSelect = ({ tables }) =>
  select([["", "Choose a table"], ...[...tables.values()].map(tableOption)], { required: true });

/** Adds a table that was just uploaded to a list of tables, and picks it. */
export function pickNew(control, table) {
  const [value, text] = tableOption(table);
  control.firstChild.after(h("option", { value }, text));
  control.value = value;
  control.dispatchEvent(new Event("input", { bubbles: true }));
}

export function uploadButton(catalog, onRead) {
  function onclick() {
    const { element } = uploader({
      prompt: "Drop a table here",
      toScore: true,
      onRead(table) {
        element.closest("dialog").close();
        catalog.tables.set(table.id, table);
        onRead(table);
      },
    });
    infoDialog("Upload a table", element);
  }
  return h("button", { type: "button", onclick }, "Upload a file");
}

export function tablePicker(label, catalog, hint) {
  const control = tableSelect(catalog);
  const upload = uploadButton(catalog, (table) => pickNew(control, table));
  const element = field(label, control, hint);
  const row = h("div.with-button");
  control.replaceWith(row);
  row.append(control, upload);
  return { control, element };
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
