// The tab that scores a whole file.

import { loadCatalog } from "../catalog.js";
import { followColumns, tableSelect } from "../data/picker.js";
import { thresholdFields } from "../data/threshold.js";
import { uploader } from "../data/uploader.js";
import { counted, quoted } from "../format.js";
import { startJob } from "../jobs/status.js";
import { remember, rememberTicks } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { checkField, checkbox, field, form, suggestions, textInput } from "../ui/forms.js";
import { OPTIONS, optionLabel } from "../ui/labels.js";
import { controlsOf, elementsOf, optionField, otherFields, valuesOf } from "../ui/options.js";
import { card, disclosure } from "../ui/parts.js";
import { refusalsBeside } from "../ui/refusals.js";
import { errorSlot } from "../ui/states.js";

const EXTRAS = {
  contributions: ["Reasons", "The columns that most push each row toward the class of interest."],
  interval: ["Interval", "How far the probability could move with other training rows."],
  conformal: ["Plausible labels", "A set that holds the true class as often as the coverage says."],
  agreement: ["Agreement", "The share of the members that agree with the label."],
};

export const scoreTab = async (model, signal) =>
  scoringCards(model, model.id, await loadCatalog(signal), signal);

/** `ref` is the name to score under: the model's id, or an alias. */
export function scoringCards(model, ref, catalog, signal) {
  const table = tableSelect(catalog);
  const options = scoringOptions(model, table, signal);
  const errors = errorSlot();
  const controls = { ...options.controls, dataset_id: table };
  const run = refusalsBeside({ controls, catalog, errors });
  const score = (dataset_id) =>
    startJob(`models/${ref}/score`, { dataset_id, ...options.values() }, signal);

  const button = h("button.primary", "Score");
  const stored = card(
    { title: "Or a stored table" },
    form(
      { button, errors, submit: () => run(() => score(table.value)) },
      field("Table", table),
      errors,
      h("div.actions", button),
    ),
  );
  const dropped = uploader({
    prompt: "Drop the file to score",
    toScore: true,
    verb: "Score",
    controls: options.controls,
    onRead: ({ id }) => score(id),
  });
  const hint = `It needs the model’s ${counted(model.features.length, "column")}, by name. If it also has ${quoted(model.target)}, you get its accuracy too.`;
  return [
    h("div.card", options.element),
    h("div.split", card({ title: "Score a new file", hint }, dropped.element), stored),
  ];
}

function scoringOptions(model, table, signal) {
  const threshold = thresholdFields(
    model.classes,
    "The threshold is for it, and reasons point toward it.",
  );
  const by = textInput({ placeholder: "No column" });
  const strict = checkbox();
  const placed = ["positive_class", "threshold", "strict", "include", "by", "coverage"];
  const coverage = optionField("coverage", OPTIONS.scoring.coverage, {
    hint: "The share of rows whose plausible labels should hold the true class.",
  });
  const others = [coverage, ...otherFields(OPTIONS.scoring, placed)];
  const controls = { ...threshold.controls, by, ...controlsOf(others) };
  remember({ ...controls, strict, dataset_id: table });
  const boxes = Object.keys(EXTRAS).map((value) => checkbox({ value }));
  const included = rememberTicks("include", boxes);

  const known = h("div.slot");
  const suggest = (names) => fill(known, suggestions(by, names.length ? names : model.features));
  followColumns(table, suggest, signal);

  const extra = (box) => checkField(EXTRAS[box.value][0], box, EXTRAS[box.value][1]);
  const element = disclosure(
    "Scoring options: reasons, segments and threshold",
    h("fieldset", h("legend", optionLabel("include")), h("div.fields", boxes.map(extra))),
    h(
      "div.fields",
      threshold.elements,
      field(optionLabel("by"), by, "Gives the figures for each of a column’s values."),
      checkField("Strict", strict, "Fail on a missing, unseen or far-off value."),
      elementsOf(others),
    ),
    known,
  );
  element.open =
    strict.checked || included().length > 0 || Object.values(controls).some(({ value }) => value);
  const values = () => ({
    strict: strict.checked,
    include: included(),
    by: by.value || undefined,
    ...threshold.values(),
    ...valuesOf(others),
  });
  return { element, controls: { ...controls, include: boxes[0] }, values };
}
