// Form fields for the API's options, built from the server's description of them.

import { h } from "./dom.js";
import { InputError, field, numberInput, select, textInput } from "./forms.js";
import { choiceLabel, optionLabel } from "./labels.js";

const NUMERIC = ["integer", "number"];

/**
 * One option's field. Its `value()` is undefined, which JSON leaves out, until the user sets it.
 * `wording` may give a `label`, a `hint`, what stands for `unset`, and the `names` of choices.
 * With `takesNull` a number may be "null".
 */
export function optionField(name, option, wording = {}) {
  const { label = optionLabel(name), hint } = wording;
  const control = controlFor(option, wording);
  control.title = option.description?.replaceAll("`", "") ?? "";
  function value() {
    // An unreadable number looks like an empty field.
    if (control.validity.badInput) throw new InputError(`${label} must be a number.`, name);
    if (control.value === "" || control.matches(":disabled")) return undefined;
    if (option.type === "string") return control.value;
    try {
      if (control.type === "number") return control.valueAsNumber;
      if (NUMERIC.includes(option.type) && control.value.toLowerCase() === "null") return null;
      if (option.type !== "list") return JSON.parse(control.value.replace(/^\./, "0."));
      const lines = control.value.split("\n").filter(Boolean);
      return option.items.type === "string" ? lines : lines.map((line) => JSON.parse(line));
    } catch {
      const expected = NUMERIC.includes(option.type) ? "a number" : "JSON";
      throw new InputError(`${label} must be ${expected}.`, name);
    }
  }
  function set(given) {
    const text = (one) => (typeof one === "string" ? one : JSON.stringify(one));
    if (given === undefined || given === option.default) control.value = "";
    else control.value = option.type === "list" ? given.map(text).join("\n") : text(given);
    if (control.selectedIndex < 0) control.value = "";
  }
  return { name, control, element: field(label, control, hint), value, set };
}

/** Fields for the options that a form does not lay out itself, so that none is ever missing. */
export const otherFields = (options, placed) =>
  Object.entries(options)
    .filter(([name]) => !placed.includes(name))
    .map(([name, option]) => optionField(name, option, { hint: option.description }));

export const valuesOf = (fields) =>
  Object.fromEntries(
    fields.map(({ name, value }) => [name, value()]).filter(([, value]) => value !== undefined),
  );

/** The reverse of `valuesOf`. */
export function setValues(fields, values = {}) {
  for (const { name, set } of fields) set(values[name]);
}

export const controlsOf = (fields) =>
  Object.fromEntries(fields.map(({ name, control }) => [name, control]));

export const elementsOf = (fields) => fields.map(({ element }) => element);

function controlFor(option, { unset, names = {}, takesNull }) {
  const choices = option.type === "boolean" ? [true, false] : option.choices;
  if (choices && option.type !== "mapping") {
    const nameOf = (choice) => (Object.hasOwn(names, choice) ? names[choice] : choiceLabel(choice));
    const others = choices.filter((choice) => choice !== option.default);
    const first = "default" in option ? nameOf(option.default) : (unset ?? "Default");
    return select([["", first], ...others.map((choice) => [`${choice}`, nameOf(choice)])]);
  }
  if (option.type === "list")
    return h("textarea", { rows: 2, placeholder: "One on each line", spellcheck: false });
  const placeholder = unset ?? `${option.default ?? "Default"}`;
  if (!NUMERIC.includes(option.type) || takesNull) return textInput({ placeholder });
  const step = option.type === "number" ? "any" : undefined;
  return numberInput({ min: option.minimum, max: option.maximum, step, placeholder });
}
