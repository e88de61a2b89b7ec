// The parameters of one algorithm. The first few are in sight, and the rest fold away.

import { h } from "../ui/dom.js";
import { OPTIONS } from "../ui/labels.js";
import { controlsOf, elementsOf, optionField, setValues, valuesOf } from "../ui/options.js";
import { disclosure } from "../ui/parts.js";

const IN_SIGHT = 3;

export function parameterFields(algorithm) {
  const fields = Object.entries(OPTIONS.params[algorithm]).map(([name, described], at) => {
    // What an unset parameter comes to depends on the preset, so no default is shown.
    const { default: _, ...option } = described;
    const hint = at < IN_SIGHT ? null : option.description;
    return optionField(name, option, { hint, takesNull: option.nullable });
  });
  const rest = fields.slice(IN_SIGHT);
  const folded = disclosure("More parameters", h("div.fields", elementsOf(rest)));
  return {
    inSight: elementsOf(fields.slice(0, IN_SIGHT)),
    folded,
    controls: controlsOf(fields),
    values: () => valuesOf(fields),
    set(values) {
      setValues(fields, values);
      folded.open = rest.some(({ control }) => control.value !== "");
    },
  };
}
