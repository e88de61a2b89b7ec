// A refusal, in the page's words and beside the control that settles it.

import { fill, h, newId } from "./dom.js";
import { form } from "./forms.js";
import { errorSlot, failure } from "./states.js";

const labelOf = (control) => control.labels[0].textContent;

/**
 * `controls` are by the API's names for them. Gives a function that runs a request, and shows its
 * refusal. One that names no control goes beside `otherwise`, or else into `errors`.
 */
export function refusalsBeside({ controls, catalog, errors, otherwise, labels = {} }) {
  const beside = h("div.slot.refusal", { id: newId() });
  return async (request) => {
    beside.remove();
    for (const control of Object.values(controls)) control.ariaInvalid = null;
    try {
      return await request();
    } catch (error) {
      if (![404, 409, 422].includes(error.status) || !errors.isConnected) throw error;
      const names = Object.keys(controls);
      const name =
        names.find((each) => error.fields?.includes(each)) ??
        names.find((each) => error.message.includes(`\`${each}\``));
      const own = Object.fromEntries(names.map((each) => [each, labelOf(controls[each])]));
      // A refusal of a value starts with its field's name, which the place now says.
      const text = error.message.replace(new RegExp(`^[\\w.]*\\b${name}: `), "");
      const note = failure({ status: 422, message: catalog.reword(text, { ...labels, ...own }) });
      const control = controls[name] ?? (error.status === 409 ? null : otherwise);
      if (!control) return void fill(errors, note);
      control.closest(".field").after(fill(beside, note));
      control.closest("details")?.setAttribute("open", "");
      control.ariaInvalid = "true";
      control.setAttribute("aria-errormessage", beside.id);
      control.focus();
      beside.scrollIntoView({ block: "nearest" });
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
