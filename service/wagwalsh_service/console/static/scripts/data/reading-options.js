// The options that settle how a file is read.

import { h } from "../ui/dom.js";
import { field, numberInput, select, textInput } from "../ui/forms.js";

const DETECT = ["", "Detect"];

const choice =
  (...options) =>
  () =>
    select(options);
const text = (placeholder) => () => textInput({ placeholder });
const lines = () => h("textarea", { rows: 2, placeholder: "One on each line", spellcheck: false });

const OPTIONS = [
  ["separator", "Separator", text("Detect, or ; , tab, whitespace")],
  ["decimal", "Decimal mark", choice(DETECT, [".", "Point: 1.5"], [",", "Comma: 1,5"])],
  [
    "date_order",
    "Date order",
    choice(
      DETECT,
      ["day_first", "Day first"],
      ["month_first", "Month first"],
      ["year_first", "Year first"],
    ),
  ],
  ["encoding", "Encoding", text("Detect, or a name such as cp1251")],
  [
    "header",
    "First row",
    choice(DETECT, ["true", "Holds the column names"], ["false", "Holds data"]),
  ],
  ["start_line", "Table starts on line", () => numberInput({ min: 1, placeholder: "Detect" })],
  ["sheet", "Sheet", text("Name or number")],
  [
    "quote",
    "Quotation mark",
    choice(DETECT, ["double", "Double"], ["single", "Single"], ["none", "None"]),
  ],
  [
    "ragged",
    "Rows of the wrong length",
    choice(["", "Refuse"], ["skip", "Skip them"], ["pad", "Fill up short ones"]),
  ],
  ["rename_duplicates", "Repeated column names", choice(["", "Refuse"], ["true", "Number them"])],
  ["case_sensitive", "Letter case in categories", choice(["", "Ignore"], ["true", "Keep apart"])],
  ["missing", "Cells that mean missing", lines],
  ["names", "Column names", lines],
];

export function readingOptions() {
  const options = OPTIONS.map(([name, label, make]) => {
    const control = make();
    return { name, control, element: field([label, " ", h("code", name)], control) };
  });
  const named = h("div.fields.named");
  const others = h(
    "div.fields",
    options.map(({ element }) => element),
  );
  const fold = h("details", h("summary", "Reading options"), others);
  return {
    element: h("div.stack", named, fold),

    unfold() {
      fold.open = true;
    },

    /** Brings forward the options that a refusal names. */
    highlight(message) {
      const isNamed = ({ name }) =>
        message.includes(`\`${name}\``) || message.startsWith(`${name}:`);
      for (const option of options) {
        // One that is set stays in sight, since it also applies to the next file.
        const isForward = isNamed(option) || option.control.value !== "";
        (isForward ? named : others).append(option.element);
      }
      options.find(isNamed)?.control.focus();
    },

    /** The upload's form fields. */
    values() {
      const valueOf = ({ type, value }) =>
        type === "textarea" ? JSON.stringify(value.split("\n").filter(Boolean)) : value;
      return options
        .filter(({ control }) => control.value !== "")
        .map(({ name, control }) => [name, valueOf(control)]);
    },
  };
}
