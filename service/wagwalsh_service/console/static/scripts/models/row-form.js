// The fields of one row, built from a model's JSON Schema.

import { range } from "../format.js";
import { h } from "../ui/dom.js";
import { field, select, suggestions, textInput } from "../ui/forms.js";

const MAX_LISTED = 100;
const PLAIN_NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** Anything but a plain number goes as text, for the server to read or to refuse. */
function typed(text, kind) {
  const trimmed = text.trim();
  if (trimmed === "") return null;
  const isNumber =
    kind === "numeric" && PLAIN_NUMBER.test(trimmed) && Number.isFinite(Number(trimmed));
  return isNumber ? Number(trimmed) : text;
}

function freeControl({ "x-kind": kind, "x-form": form }) {
  const properties = { placeholder: "Missing" };
  return kind === "text" && !form ? h("textarea", { rows: 3, ...properties }) : textInput(properties);
}

/** What the cells of a form look like needs words. For other columns, the range says it. */
const hintFor = ({ "x-form": form, "x-range": ends, description }) =>
  form ? description : ends && range(...ends);

function columnField(name, property) {
  const kind = property["x-kind"];
  const categories = property.enum?.filter((category) => category !== null);
  const isListed = categories?.length <= MAX_LISTED;
  const control = isListed
    ? select([...categories.map((category) => [category, category]), ["", "(missing)"]])
    : freeControl(property);
  const element = field(name, control, hintFor(property));
  if (categories && !isListed) element.append(suggestions(control, categories));
  let given = null;
  return {
    name,
    element,
    set(value) {
      const text = String(value ?? "");
      if (isListed && ![...control.options].some((option) => option.value === text)) {
        control.append(h("option", { value: text }, text));
      }
      control.value = text;
      given = { text: control.value, value };
    },
    // A field that nobody edited gives exactly what was put in it.
    get: () => (control.value === given.text ? given.value : typed(control.value, kind)),
  };
}

export function rowForm(features, schema) {
  const fields = features.map((name) => columnField(name, schema.properties[name]));
  return {
    element: h(
      "div.fields.row-fields",
      fields.map(({ element }) => element),
    ),
    row: () => Object.fromEntries(fields.map(({ name, get }) => [name, get()])),
    setRow(row) {
      for (const { name, set } of fields) set(row[name]);
    },
  };
}

/** One of a dataset's first rows. Numbers that are written another way stay as text. */
export function previewRow({ columns, preview }, at) {
  const entry = ({ name, kind, number_style }, column) => {
    const isPlain = number_style === null || number_style === "1234.5";
    return [name, typed(preview[at][column] ?? "", isPlain ? kind : "text")];
  };
  return Object.fromEntries(columns.map(entry));
}
