// Everything about a training job but its target. Only what applies to the algorithm is shown.

import { ALGORITHMS } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { checkField, checkbox, field, select, textInput } from "../ui/forms.js";
import { OPTIONS, elementsOf, optionField, otherFields, valuesOf } from "../ui/options.js";
import { disclosure } from "../ui/parts.js";
import { monotoneFields } from "./monotone.js";
import { parameterFields } from "./parameters.js";
import { thresholdFields } from "./threshold.js";

const VALIDATIONS = [
  ["", "Random folds, stratified"],
  ["group_column", "Whole groups"],
  ["time_column", "Later periods"],
];

// These depend on the table's columns or classes, or on each other, so have controls of their own.
const COMPOSED = [
  ...["target", "columns", "drop", "params", "group_column", "time_column", "weight_column"],
  ...["monotone", "positive_class", "threshold", "class_weight", "sweep", "bias_variance"],
];

const counts = (option) =>
  textInput({
    value: option.default.join(", "),
    required: true,
    pattern: " *\\d+( *, *\\d+)* *",
    title: "Whole numbers, with commas between",
  });
const group = (title, ...fields) => h("fieldset", h("legend", title), h("div.fields", fields));
const isOn = (control) => !control.disabled && (control.type !== "checkbox" || control.checked);

function offer(isOffered, ...controls) {
  for (const control of controls) {
    control.disabled = !isOffered;
    control.closest(".field, .check").hidden = !isOffered;
  }
}

export function trainingOptions(dataset) {
  const pairs = (columns) => columns.map(({ name }) => [name, name]);
  const option = (name, wording) => optionField(name, OPTIONS.training[name], wording);
  const algorithm = select(
    OPTIONS.training.algorithm.choices.map((name) => [name, ALGORITHMS[name] ?? name]),
  );
  const preset = option("preset", {
    label: "Settings",
    names: { default: "Tuned defaults", paper: "As in the paper" },
  });
  const parameters = new Map(Object.keys(OPTIONS.params).map((id) => [id, parameterFields(id)]));
  const parameterSlot = h("div.contents");
  let shown = null;
  const validation = select(VALIDATIONS);
  const splitColumn = select([["", "Choose a column"], ...pairs(dataset.columns)], {
    required: true,
  });
  const weightColumn = select([["", "All rows alike"], ...pairs(dataset.columns)]);
  const monotone = monotoneFields();
  const limits = [
    option("cv_folds", { label: "Folds" }),
    option("seed"),
    option("time_limit_seconds", { label: "Time limit in seconds", unset: "None" }),
  ];
  const placed = [...COMPOSED, "algorithm", "preset", ...limits.map(({ name }) => name)];
  const others = otherFields(OPTIONS.training, placed);
  const threshold = thresholdFields();
  const [balanced, sweep, biasVariance] = [checkbox(), checkbox(), checkbox()];
  const grid = OPTIONS.training.sweep.fields;
  const [sweepNodes, sweepEpochs] = [counts(grid.n_hidden), counts(grid.epochs)];

  const studies = group(
    "Extra studies",
    checkField("Sweep nodes against epochs", sweep, "Trains once more for each number of nodes."),
    field("Nodes to try", sweepNodes),
    field("Epochs to try", sweepEpochs),
    checkField("Bias and variance", biasVariance, "Against an estimate of the Bayes classifier."),
  );
  const oneWay = group("One-way effects on a class’s probability", monotone.elements);
  const element = disclosure(
    "Training options",
    group(
      "Model",
      field("Algorithm", algorithm, "Automatic picks the better one."),
      preset.element,
      parameterSlot,
    ),
    oneWay,
    studies,
    group(
      "Rows and validation",
      field("Row weights", weightColumn),
      field("Hold out", validation),
      field("By column", splitColumn),
      elementsOf(limits),
    ),
    group(
      "Choosing the label",
      threshold.elements,
      checkField("Balance the classes", balanced, "Rare classes are answered more often."),
    ),
    others.length > 0 && group("Other options", elementsOf(others)),
  );

  function update(classes) {
    const isWalsh = algorithm.value === "walsh_mlp";
    offer(algorithm.value !== "auto", preset.control);
    if (shown !== parameters.get(algorithm.value)) {
      shown = parameters.get(algorithm.value);
      fill(parameterSlot, shown?.inSight, shown?.folded);
    }
    offer(isWalsh, sweep);
    offer(isOn(sweep), sweepNodes, sweepEpochs);
    offer(isWalsh && classes.length === 2, biasVariance);
    offer(validation.value !== "", splitColumn);
    studies.hidden = !isWalsh;
    threshold.setClasses(classes);
    oneWay.hidden = isWalsh || classes.length !== 2;
    const ordered = dataset.columns.filter(({ kind }) => kind === "numeric" || kind === "date");
    monotone.setColumns(ordered.map(({ name }) => name));
  }

  function values() {
    const list = (input) => input.value.split(",").map(Number);
    const spec = {
      algorithm: algorithm.value,
      params: shown?.values(),
      bias_variance: isOn(biasVariance),
      ...valuesOf([preset, ...limits, ...others]),
      ...threshold.values(),
    };
    if (isOn(splitColumn)) spec[validation.value] = splitColumn.value;
    if (weightColumn.value) spec.weight_column = weightColumn.value;
    if (!oneWay.hidden) spec.monotone = monotone.values();
    if (isOn(balanced)) spec.class_weight = "balanced";
    if (isOn(sweep)) spec.sweep = { n_hidden: list(sweepNodes), epochs: list(sweepEpochs) };
    return spec;
  }

  /** The columns that these options take from the inputs, each with its role. */
  const roles = () => [
    [validation.value === "group_column" ? splitColumn.value : "", "Groups"],
    [weightColumn.value, "Weights"],
  ];
  return { element, update, values, roles };
}
