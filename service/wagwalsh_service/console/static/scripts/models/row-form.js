// The fields of one row, built from a model's JSON Schema.

import { quoted, range } from "../format.js";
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
  return kind === "text" && !form
    ? h("textarea", { rows: 2, ...properties })
    : textInput(properties);
}

/** What the cells of a form look like needs words. For other columns, the range says it. */
function hintFor({ "x-form": form, "x-range": ends, description }) {
  if (form) return description;
  // A lone value must not read as the only one allowed.
  return ends && range(...ends) + (ends[0] === ends[1] ? " in training" : "");
}

/** A list of the categories, whose last entry opens a box for one that training never saw. */
function listedEntry(name, categories) {
  const control = select([
    ...categories.map((category) => [category, category]),
    ["", "(missing)"],
  ]);
  const other = control.appendChild(h("option", "(another value…)"));
  const box = textInput({ "aria-label": `Another value of ${name}`, placeholder: "Missing" });
  control.oninput = () => (box.hidden = !other.selected);
  return {
    control,
    beside: box,
    read: () => (other.selected ? box : control).value,
    write(text) {
      box.hidden = text === "" || categories.includes(text);
      (box.hidden ? control : box).value = text;
      other.selected = !box.hidden;
    },
  };
}

function freeEntry(property, categories) {
  const control = freeControl(property);
  return {
    control,
    beside: categories && suggestions(control, categories),
    read: () => control.value,
    write: (text) => (control.value = text),
  };
}

function columnField(name, property) {
  const categories = property.enum?.filter((category) => category !== null);
  const { control, beside, read, write } =
    categories?.length <= MAX_LISTED
      ? listedEntry(name, categories)
      : freeEntry(property, categories);
  const element = field(name, control, hintFor(property));
  if (beside) element.append(beside);
  let given = null;
  return {
    name,
    element,
    control,
    set(value) {
      write(String(value ?? ""));
      given = { text: read(), value: value ?? null };
    },
    // A field that nobody edited gives exactly what was put in it.
    get: () => (read() === given.text ? given.value : typed(read(), property["x-kind"])),
  };
}

/** A refusal stands beside its cell, and so need not say which column and row it is about. */
export const withoutPlace = (message) =>
  message.replace(
    /^Column .*?, row 0 \(counting from 0\): (?:(['"])(.*?)\1 )?/s,
    (_, mark, cell) => (mark ? `${quoted(cell)} ` : ""),
  );

export function rowForm(features, schema) {
  const fields = features.map((name) => columnField(name, schema.properties[name]));
  return {
    element: h(
      "div.fields.row-fields",
      fields.map(({ element }) => element),
    ),
    controls: Object.fromEntries(fields.map(({ name, control }) => [`rows.${name}`, control])),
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
