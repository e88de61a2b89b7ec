// Columns whose effect may go only one way.

import { quoted } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { InputError, field, select } from "../ui/forms.js";

const DIRECTIONS = [
  ["increasing", "Only raises it"],
  ["decreasing", "Only lowers it"],
  ["", "Either way"],
];
const HINT = "Of the class of interest, which by default means yes, or else is the rarer.";

export function monotoneFields() {
  const directions = new Map();
  const chosen = h("div.contents");
  const picker = select([]);
  const pickerField = field("Column to add", picker);

  function addColumn(name, value) {
    const option = [...picker.options].find((each) => each.value === name);
    if (!option) return;
    option.remove();
    directions.set(name, select(DIRECTIONS, { value }));
    chosen.append(field(`A rise in ${quoted(name)}`, directions.get(name), HINT));
  }

  // A separate button, because the arrow keys change a select at every step.
  const add = h("button", { type: "button" }, "Add");
  add.onclick = () => {
    const name = picker.value;
    if (!name) return picker.focus();
    addColumn(name, "increasing");
    directions.get(name).focus();
    picker.dispatchEvent(new Event("change", { bubbles: true }));
  };

  return {
    elements: [chosen, h("div.with-button", pickerField, add)],
    control: picker,

    set(values = {}) {
      for (const [name, value] of Object.entries(values)) addColumn(name, value);
    },

    /** A column that was chosen but not added has no direction, so it cannot be sent. */
    checkAdded() {
      if (!picker.value) return;
      const message = `Press “Add” to say which way ${quoted(picker.value)} goes, or choose no column.`;
      throw new InputError(message, "monotone");
    },

    /** `names` are the columns of numbers or dates. */
    setColumns(names) {
      const left = names.filter((name) => !directions.has(name));
      const option = (name) => h("option", { value: name, selected: name === picker.value }, name);
      fill(picker, h("option", { value: "" }, "Choose"), left.map(option));
    },

    values: () =>
      Object.fromEntries(
        [...directions].map(([name, { value }]) => [name, value]).filter(([, value]) => value),
      ),
  };
}
