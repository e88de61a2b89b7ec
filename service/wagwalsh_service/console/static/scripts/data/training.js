// Choosing a target, and starting a training job.

import { call } from "../api.js";
import { counted, whole } from "../format.js";
import { go } from "../router.js";
import { fill, h } from "../ui/dom.js";
import { field, form, select } from "../ui/forms.js";
import { card, shares } from "../ui/parts.js";
import { errorSlot } from "../ui/states.js";
import { commonestFirst } from "./columns.js";
import { trainingOptions } from "./training-options.js";

const TARGET_NAME = /^(target|label|class)$/i;
const SHOWN_CLASSES = 3;

export function trainingCard(dataset, columns) {
  const names = dataset.columns.map(({ name }) => name);
  const target = select([["", "Choose a column"], ...names.map((name) => [name, name])], {
    required: true,
    value: names.find((name) => TARGET_NAME.test(name)) ?? "",
  });
  const balance = h("div.balance");
  const options = trainingOptions(dataset);
  const errors = errorSlot();
  const button = h("button.primary", "Train");

  function update() {
    const column = dataset.columns.find(({ name }) => name === target.value);
    const classes = column?.value_counts ? commonestFirst(column.value_counts) : [];
    fill(balance, describeTarget(column, classes));
    options.update(classes.map(([label]) => label));
    columns.setRoles(new Map([...options.roles(), [target.value, "Target"]]));
  }

  async function submit() {
    const body = {
      dataset_id: dataset.id,
      target: target.value,
      ...columns.chosen(),
      ...options.values(),
    };
    const job = await call("POST", "jobs", { body });
    if (button.isConnected) go(`/jobs/${job.id}`);
  }

  const choice = h(
    "div.train-row",
    h("div.train-choice", field("Column to predict", target), button),
    balance,
  );
  const element = form({ button, errors, submit }, choice, errors, options.element);
  element.onchange = update;
  update();
  return { element: card({ title: "Train a model" }, element), update };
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
