// Columns whose effect may go only one way.

import { quoted } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { field, select } from "../ui/forms.js";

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

  // A separate button, because the arrow keys change a select at every step.
  const add = h("button", { type: "button" }, "Add");
  add.onclick = () => {
    const name = picker.value;
    if (!name) return picker.focus();
    picker.selectedOptions[0].remove();
    const direction = select(DIRECTIONS);
    directions.set(name, direction);
    chosen.append(field(`A rise in ${quoted(name)}`, direction, HINT));
    direction.focus();
  };

  return {
    elements: [chosen, h("div.with-button", pickerField, add)],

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
