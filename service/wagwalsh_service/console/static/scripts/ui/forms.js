// Form controls.

import { h, newId, withCode } from "./dom.js";
import { attempt } from "./states.js";

/** The user's input is at fault, and no request was made. `fields` name the options at fault. */
export class InputError extends Error {
  status = 422;

  constructor(message, ...fields) {
    super(message);
    this.fields = fields;
  }
}

export function field(label, control, hint) {
  control.id = newId();
  const note = hint && h("p.note", { id: newId() }, withCode(hint));
  if (note) control.setAttribute("aria-describedby", note.id);
  return h("div.field", h("label", { htmlFor: control.id }, label), control, note || null);
}

/** `options` are pairs of a value and its label. */
export function select(options, properties = {}) {
  return h(
    "select",
    properties,
    options.map(([value, label]) => h("option", { value }, label)),
  );
}

export const textInput = (properties) =>
  h("input", { type: "text", autocomplete: "off", spellcheck: false, ...properties });

export const numberInput = (properties) => h("input", { type: "number", ...properties });

export const checkbox = (properties) => h("input", { type: "checkbox", ...properties });

export const checkField = (label, box, hint) =>
  h("label.check", box, h("span", label, hint && h("span.note", hint)));

/** An input's number, or undefined (which JSON leaves out) when it is empty or switched off. */
export const numberIn = (input) =>
  input.value === "" || input.matches(":disabled") ? undefined : Number(input.value);

export function suggestions(input, values) {
  const list = h(
    "datalist",
    { id: newId() },
    values.map((value) => h("option", { value })),
  );
  input.setAttribute("list", list.id);
  return list;
}

/** A form whose submit `button` runs `submit`, with any error shown in `errors`. */
export function form({ button, errors, submit }, ...body) {
  const element = h("form.stack", body);
  element.onsubmit = (event) => {
    event.preventDefault();
    attempt(button, errors, submit);
  };
  // The browser cannot point at an invalid field that is folded away.
  const unfold = ({ target }) => {
    for (const fold of element.querySelectorAll("details")) fold.open ||= fold.contains(target);
  };
  element.addEventListener("invalid", unfold, { capture: true });
  return element;
}
