// The options that settle how a file is read.

import { h } from "../ui/dom.js";
import { OPTIONS, needsReading } from "../ui/labels.js";
import { controlsOf, elementsOf, optionField, setValues, valuesOf } from "../ui/options.js";

const WORDING = {
  separator: { unset: "Detect, or ; , tab, whitespace" },
  encoding: { unset: "Detect, or a name such as cp1251" },
  header: { names: { true: "Holds the column names", false: "Holds data" } },
  rename_duplicates: { names: { true: "Number them", false: "Refuse" } },
  sheet: { unset: "Name or number" },
  case_sensitive: { names: { true: "Keep apart", false: "Ignore" } },
};

/** With the table that was `read` before, they start as they were for it. */
export function readingOptions(read) {
  const sheets = read?.reading.sheets ?? [];
  function fieldFor([name, option]) {
    if (name !== "sheet" || !sheets.length)
      return optionField(name, option, { unset: "Detect", ...WORDING[name] });
    const names = Object.fromEntries(sheets.map((sheet) => [sheet, sheet]));
    return optionField(name, { ...option, choices: sheets }, { unset: "Detect", names });
  }
  const options = Object.entries(OPTIONS.reading)
    .filter(([name]) => needsReading(name))
    .map(fieldFor)
    // The tall ones go last, so that rows stay even.
    .sort((a, b) => (a.control.type === "textarea") - (b.control.type === "textarea"));
  const named = h("div.fields.named");
  const others = h("div.fields", elementsOf(options));
  const fold = h("details", { open: Boolean(read) }, h("summary", "Reading options"), others);
  if (read) setValues(options, { ...read.options, sheet: read.reading.sheet ?? undefined });
  return {
    element: h("div.stack", named, fold),
    controls: controlsOf(options),

    /** Takes the options of these names out of the fold. */
    bringForward(names) {
      for (const { name, control, element } of options) {
        // One that is set stays in sight, since it also applies to the next file.
        const isForward = names.includes(name) || control.value !== "";
        (isForward ? named : others).append(element);
      }
    },

    /** The upload's form fields. */
    values: () =>
      Object.entries(valuesOf(options)).map(([name, value]) => [
        name,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
  };
}
