// A refusal, in the page's words and beside the control that settles it.

import { loadCatalog } from "../catalog.js";
import { fill, h, newId } from "./dom.js";
import { form } from "./forms.js";
import { errorSlot, failure } from "./states.js";
import { ID, optionsIn, reword } from "./wording.js";

// One is shown at a time, since two forms may share a control.
const beside = h("div.slot.refusal", { id: newId() });
let blamed = null;

/** The server has answered that it did nothing. A key that is wanted is not a refusal. */
export const isRefusal = ({ status }) => status > 401 && status < 500;

/** The options that an error names, those at fault first. */
export const namesIn = ({ fields = [], message }) => [...fields, ...optionsIn(message)];

/** Puts the error's message into the page's words, and gives the error back. */
async function inPageWords(error, { catalog, ...options } = {}) {
  if (!error.status) return error;
  if (ID.test(error.message)) catalog ??= await loadCatalog().catch(() => undefined);
  error.message = reword(error.message, { ...options, linkTo: catalog?.linkTo });
  return error;
}

/** For a request that has no controls to blame, so that its error names tables and models. */
export const reworded = (request) =>
  request.catch(async (error) => {
    throw await inPageWords(error);
  });

/** A refusal of a value starts with its field's path, which the place or the text may say too. */
function withoutPaths({ message, problems = [] }, name) {
  for (const { field, message: fault } of problems) {
    const parts = field.split(".");
    const isSaid = [field, ...parts].includes(name) || optionsIn(fault).length > 0;
    message = message.replace(`${field}: `, isSaid ? "" : `\`${parts.at(-1)}\`: `);
  }
  return message
    .replace(/^(?:(?:Input|String|List) (?=should)|(?=must))/, "This ")
    .replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
}

export function clearRefusal() {
  beside.remove();
  if (blamed) blamed.ariaInvalid = null;
}

// A list's refusal is about the entry that was chosen. That of a text box helps while typing, and
// to remove it as the box is left would move a button from under the pointer.
addEventListener("change", ({ target }) => {
  if (target === blamed && target.matches("select")) clearRefusal();
});

function showBeside(control, note) {
  clearRefusal();
  const field = control.closest(".field, .check, .actions");
  (field.closest(".with-button") ?? field).after(fill(beside, note));
  for (const fold of document.querySelectorAll("details")) fold.open ||= fold.contains(control);
  blamed = control;
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", beside.id);
  control.focus();
  beside.scrollIntoView({ block: "nearest" });
}

/**
 * Gives a function that runs a request, and resolves to its result, or to undefined once it has
 * shown a refusal. `controls` are by the API's names for them, or a function that gives them so.
 * A refusal that names none goes beside `otherwise`, or else into `errors`. `tableId` is the table
 * that the request reads, unless a control `dataset_id` says which.
 */
export function refusalsBeside({ controls, catalog, errors, otherwise, labels, tableId }) {
  return async (request) => {
    clearRefusal();
    try {
      return await request();
    } catch (error) {
      if (!isRefusal(error) || !errors.isConnected) throw await inPageWords(error, { catalog });
      const all = controls instanceof Function ? controls() : controls;
      const offered = new Map(Object.entries(all).filter(([, control]) => !control.disabled));
      const name = namesIn(error).find((each) => offered.has(each));
      const own = [...offered]
        .map(([key, control]) => [key, control.closest(".field")?.firstChild.textContent])
        .filter(([, label]) => label);
      error.message = withoutPaths(error, name);
      await inPageWords(error, {
        catalog,
        labels: { ...labels, ...Object.fromEntries(own) },
        tableId: tableId ?? all.dataset_id?.value,
      });
      const control = offered.get(name) ?? (error.status === 422 ? otherwise : null);
      if (control) showBeside(control, failure(error));
      else fill(errors, failure(error)).scrollIntoView({ block: "nearest" });
    }
  };
}

/** A form that ends in its one button, labelled `action`, and any `others`. */
export function requestForm({ action, others, submit, ...placing }, ...body) {
  const button = h("button.primary", action);
  const errors = errorSlot();
  const run = refusalsBeside({ ...placing, errors });
  const buttons = h("div.actions", button, others);
  return form({ button, errors, submit: () => run(submit) }, body, errors, buttons);
}
