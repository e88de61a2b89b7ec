// Form fields for the API's options, built from the server's description of them.

import { h } from "./dom.js";
import { InputError, field, numberInput, select, textInput } from "./forms.js";

/** By request (`reading`, `training`, `scoring`) and name. `params` is by algorithm and name. */
export const OPTIONS = await (await fetch(new URL("../../options.json", import.meta.url))).json();

const NUMERIC = ["integer", "number"];

const inWords = (name) =>
  name
    .replace(/^n_/, "")
    .replaceAll("_", " ")
    .replace(/^./, (first) => first.toUpperCase());

/**
 * One option's field. Its `value()` is undefined, which JSON leaves out, until the user sets it.
 * `wording` may give a `label`, a `hint`, what stands for `unset`, and the `names` of choices.
 * With `showsName` the API's name follows the label, and with `takesNull` a number may be "null".
 */
export function optionField(name, option, wording = {}) {
  const { label = option.label ?? inWords(name), hint, showsName } = wording;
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
  const element = field(showsName ? [label, " ", h("code", name)] : label, control, hint);
  return { name, control, element, value };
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

export const controlsOf = (fields) =>
  Object.fromEntries(fields.map(({ name, control }) => [name, control]));

export const elementsOf = (fields) => fields.map(({ element }) => element);

function controlFor(option, { unset, names = {}, takesNull }) {
  const choices = option.type === "boolean" ? [true, false] : option.choices;
  if (choices && option.type !== "mapping") {
    const nameOf = (choice) =>
      names[choice] ?? { true: "Yes", false: "No" }[choice] ?? inWords(`${choice}`);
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
