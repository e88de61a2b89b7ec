// A threshold on one class, for training and scoring alike.

import { choose } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { InputError, field, numberIn, numberInput, select } from "../ui/forms.js";
import { optionLabel } from "../ui/labels.js";

export function thresholdFields(initialClasses = [], classHint) {
  const positive = select([]);
  const threshold = numberInput({ min: 0, max: 1, step: "any", placeholder: "None" });
  let offered = null;

  function setClasses(classes) {
    if (JSON.stringify(classes) === offered) return;
    offered = JSON.stringify(classes);
    const option = (label) => h("option", { value: label }, label);
    const before = positive.value;
    fill(positive, h("option", { value: "" }, "Default"), classes.map(option));
    choose(positive, before);
  }

  setClasses(initialClasses);
  return {
    elements: [
      field(optionLabel("positive_class"), positive, classHint),
      field("Threshold", threshold, "Answer that class from this probability up."),
    ],
    controls: { positive_class: positive, threshold },
    setClasses,
    set(values) {
      choose(positive, values.positive_class);
      threshold.value = values.threshold ?? "";
    },
    values() {
      // An unreadable number looks like an empty field.
      if (!threshold.validity.valid)
        throw new InputError("The threshold must be a number from 0 to 1.", "threshold");
      return { positive_class: positive.value || undefined, threshold: numberIn(threshold) };
    },
  };
}
