// Tables that are uploaded from within a job's form.

import { quoted } from "../format.js";
import { startJob } from "../jobs/status.js";
import { infoDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { needsReading } from "../ui/labels.js";
import { isRefusal, namesIn } from "../ui/refusals.js";
import { discard, uploader } from "./uploader.js";

/** Whether no option of the job could settle a refusal, so that a table itself is unfit. */
const blamesTable = (error) => error.status === 422 && namesIn(error).every(needsReading);

/**
 * A form's button that uploads a table, and its way to start a job on the tables `ids`. A table
 * that came by this button, and that the job finds unfit, is not left on the server.
 */
export function uploadsInPassing(catalog, { onAdd, onRemove }) {
  const uploaded = new Set();

  function onclick() {
    const { element } = uploader({
      prompt: "Drop a table here",
      toScore: true,
      onRead(table) {
        element.closest("dialog").close();
        catalog.tables.set(table.id, table);
        uploaded.add(table.id);
        onAdd(table);
      },
    });
    infoDialog("Upload a table", element);
  }

  async function remove(id) {
    if (!uploaded.delete(id) || !(await discard(id))) return false;
    onRemove(id);
    return true;
  }

  async function start(ids, ...request) {
    try {
      await startJob(...request);
    } catch (error) {
      const unfit = ids.length === 1 ? ids[0] : ids.find((id) => error.message.includes(id));
      if (blamesTable(error) && (await remove(unfit))) {
        const name = quoted(catalog.tables.get(unfit).name);
        const message = error.message.replace(`Dataset ${unfit}`, () => name);
        error.message = `${message} ${name} was not kept.`;
      }
      // A job whose reply was lost may be using them.
      if (!isRefusal(error)) for (const id of ids) uploaded.delete(id);
      throw error;
    }
  }

  return { button: h("button", { type: "button", onclick }, "Upload a file"), start, remove };
}
