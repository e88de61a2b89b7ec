// Choosing a target, and starting a training job.

import { counted, listed, whole } from "../format.js";
import { startJob } from "../jobs/status.js";
import { refresh } from "../router.js";
import { choose } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { field, form, select } from "../ui/forms.js";
import { optionLabel } from "../ui/labels.js";
import { card, notices, shares } from "../ui/parts.js";
import { refusalsBeside } from "../ui/refusals.js";
import { errorSlot } from "../ui/states.js";
import { commonestFirst } from "./columns.js";
import { choicesOf, forgetChoices, saveChoices } from "./draft.js";
import { trainingOptions } from "./training-options.js";

const TARGET_NAME = /^(target|label|class)$/i;
const SHOWN_CLASSES = 3;

export function trainingCard(dataset, columns, signal) {
  const names = dataset.columns.map(({ name }) => name);
  const target = select([["", "Choose a column"], ...names.map((name) => [name, name])], {
    required: true,
    value: names.find((name) => TARGET_NAME.test(name)) ?? "",
  });
  const balance = h("div.balance");
  const options = trainingOptions(dataset);
  const errors = errorSlot();
  const button = h("button.primary", "Train");
  const reset = h("button.quiet.small", { type: "button", onclick: startAfresh }, "Reset choices");
  const controls = () => ({ target, ...options.controls() });
  const run = refusalsBeside({ controls, errors, tableId: dataset.id });

  const targetColumn = () => dataset.columns.find(({ name }) => name === target.value);
  const classes = () => commonestFirst(targetColumn()?.value_counts ?? {});
  const labels = () => classes().map(([label]) => label);

  function update() {
    fill(balance, describeTarget(targetColumn(), classes()));
    options.update(labels());
    columns.setRoles(new Map([...options.roles(), [target.value, "Target"]]));
  }

  function save() {
    saveChoices(dataset, { target: target.value });
    try {
      saveChoices(dataset, { options: options.values() });
    } catch (error) {
      // A field is half typed. Train says so, if it is still like that then.
      if (error.status !== 422) throw error;
    }
  }

  function startAfresh() {
    forgetChoices(dataset);
    refresh();
  }

  async function train() {
    options.check();
    if (!(await columns.applyKinds())) return;
    const body = {
      dataset_id: dataset.id,
      target: target.value,
      ...columns.chosen(),
      ...options.values(),
    };
    await startJob("jobs", body, signal);
  }

  const row = h("div.with-button", field(optionLabel("target"), target), button);
  const earlier = choicesOf(dataset);
  const lost = earlier.lost?.length > 0 && lostNotice(dataset, earlier.lost);
  const choice = h("div.train-row", h("div.stack", row, columns.summary), balance);
  const submit = () => run(train);
  const element = form({ button, errors, submit }, lost, choice, errors, options.element);
  element.oninput = save;
  element.onchange = () => {
    update();
    save();
  };
  choose(target, earlier.target);
  options.set(earlier.options ?? {}, labels());
  update();
  return { element: card({ title: "Train a model", tools: reset }, element), update };
}

/** It stays until it is dismissed, since a column that was kept out may be back. */
function lostNotice(dataset, names) {
  function dismiss() {
    saveChoices(dataset, { lost: [] });
    element.remove();
  }
  const message = [
    `Your choices for ${listed(names)} may be lost, as a new reading had no such column. `,
    "Check the ticks and the training options. ",
    h("button.small", { type: "button", onclick: dismiss }, "Dismiss"),
  ];
  const element = notices([{ message }]);
  return element;
}

function describeTarget(column, classes) {
  if (!column) return h("p.hint", "Pick the column that holds each row’s class.");
  if (!classes.length) {
    return h(
      "p.hint",
      `${whole(column.n_distinct)} different values. A target needs a few classes, with several rows of each.`,
    );
  }
  const total = (some) => some.reduce((sum, [, count]) => sum + count, 0);
  const bar = ([label, count]) => ({ label, share: count / total(classes) });
  if (classes.length <= SHOWN_CLASSES + 1) return shares(classes.map(bar));
  const rest = classes.slice(SHOWN_CLASSES);
  const others = { ...bar([counted(rest.length, "other"), total(rest)]), muted: true };
  return shares([...classes.slice(0, SHOWN_CLASSES).map(bar), others]);
}
