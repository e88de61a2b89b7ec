// The options that settle how a file is read.

import { h } from "../ui/dom.js";
import { OPTIONS, elementsOf, optionField, valuesOf } from "../ui/options.js";

// Only where an option's own name would say too little.
const WORDING = {
  separator: { unset: "Detect, or ; , tab, whitespace" },
  quote: { label: "Quotation mark" },
  encoding: { unset: "Detect, or a name such as cp1251" },
  header: { label: "First row", names: { true: "Holds the column names", false: "Holds data" } },
  start_line: { label: "Table starts on line" },
  names: { label: "Column names" },
  rename_duplicates: {
    label: "Repeated column names",
    names: { true: "Number them", false: "Refuse" },
  },
  ragged: {
    label: "Rows of the wrong length",
    names: { skip: "Skip them", pad: "Fill up short ones" },
  },
  sheet: { unset: "Name or number" },
  missing: { label: "Cells that mean missing" },
  decimal: { label: "Decimal mark", names: { ".": "Point: 1.5", ",": "Comma: 1,5" } },
  case_sensitive: {
    label: "Letter case in categories",
    names: { true: "Keep apart", false: "Ignore" },
  },
};

export function readingOptions() {
  const options = Object.entries(OPTIONS.reading)
    // Kinds are corrected on the table's own page.
    .filter(([name]) => name !== "kinds")
    .map(([name, option]) =>
      optionField(name, option, { unset: "Detect", showsName: true, ...WORDING[name] }),
    )
    // The tall ones go last, so that rows stay even.
    .sort((a, b) => (a.control.type === "textarea") - (b.control.type === "textarea"));
  const named = h("div.fields.named");
  const others = h("div.fields", elementsOf(options));
  const fold = h("details", h("summary", "Reading options"), others);
  return {
    element: h("div.stack", named, fold),

    unfold() {
      fold.open = true;
    },

    /** Brings forward the options that a refusal names. */
    highlight(fields = []) {
      const isNamed = ({ name }) => fields.includes(name);
      for (const option of options) {
        // One that is set stays in sight, since it also applies to the next file.
        const isForward = isNamed(option) || option.control.value !== "";
        (isForward ? named : others).append(option.element);
      }
      options.find(isNamed)?.control.focus();
    },

    /** The upload's form fields. */
    values: () =>
      Object.entries(valuesOf(options)).map(([name, value]) => [
        name,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
  };
}
