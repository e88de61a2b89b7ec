// Everything about a training job but its target. Only what applies to the algorithm is shown.

import { ALGORITHMS, PRESETS, quoted } from "../format.js";
import { choose } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { checkField, checkbox, field, select, textInput } from "../ui/forms.js";
import { OPTIONS, optionLabel } from "../ui/labels.js";
import {
  controlsOf,
  elementsOf,
  optionField,
  otherFields,
  setValues,
  valuesOf,
} from "../ui/options.js";
import { disclosure } from "../ui/parts.js";
import { monotoneFields } from "./monotone.js";
import { parameterFields } from "./parameters.js";
import { thresholdFields } from "./threshold.js";

const VALIDATIONS = [
  ["", "Random folds, stratified"],
  ["group_column", "Whole groups"],
  ["time_column", "Later periods"],
];
const SPLITS = ["group_column", "time_column"];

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
  const columnSelect = (unset, properties) =>
    select([["", unset], ...dataset.columns.map(({ name }) => [name, name])], properties);
  const option = (name, wording) => optionField(name, OPTIONS.training[name], wording);
  const algorithm = select(
    OPTIONS.training.algorithm.choices.map((name) => [name, ALGORITHMS[name] ?? name]),
  );
  const preset = option("preset", { names: PRESETS });
  const parameters = new Map(Object.keys(OPTIONS.params).map((id) => [id, parameterFields(id)]));
  const parameterSlot = h("div.contents");
  let shown = null;
  const validation = select(VALIDATIONS);
  const columns = {
    weight_column: columnSelect("All rows alike"),
    group_column: columnSelect("Choose a column", { required: true }),
    time_column: columnSelect("Choose a column", { required: true }),
  };
  const columnField = (name) => field(optionLabel(name), columns[name]);
  const monotone = monotoneFields();
  const limits = [
    option("cv_folds"),
    option("seed"),
    option("time_limit_seconds", { unset: "None" }),
  ];
  const placed = [...COMPOSED, "algorithm", "preset", ...limits.map(({ name }) => name)];
  const others = otherFields(OPTIONS.training, placed);
  const plain = [preset, ...limits, ...others];
  const threshold = thresholdFields();
  const [balanced, sweep, biasVariance] = [checkbox(), checkbox(), checkbox()];
  // A job that came through the API may have given each class a weight of its own.
  let classWeight = "balanced";
  const balancing = h("span", "Rare classes are answered more often.");
  const grid = OPTIONS.training.sweep.fields;
  const [sweepNodes, sweepEpochs] = [counts(grid.n_hidden), counts(grid.epochs)];

  const studies = group(
    "Extra studies",
    checkField(optionLabel("sweep"), sweep, "Trains once more for each number of nodes."),
    field("Nodes to try", sweepNodes),
    field("Epochs to try", sweepEpochs),
    checkField(
      optionLabel("bias_variance"),
      biasVariance,
      "Against an estimate of the Bayes classifier.",
    ),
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
      columnField("weight_column"),
      field("Hold out", validation),
      columnField("group_column"),
      columnField("time_column"),
      elementsOf(limits),
    ),
    group(
      "Choosing the label",
      threshold.elements,
      checkField(optionLabel("class_weight"), balanced, balancing),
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
    for (const name of SPLITS) offer(validation.value === name, columns[name]);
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
      ...valuesOf(plain),
      ...threshold.values(),
    };
    if (validation.value) spec[validation.value] = columns[validation.value].value;
    if (columns.weight_column.value) spec.weight_column = columns.weight_column.value;
    if (!oneWay.hidden) spec.monotone = monotone.values();
    if (isOn(balanced)) spec.class_weight = classWeight;
    if (isOn(sweep)) spec.sweep = { n_hidden: list(sweepNodes), epochs: list(sweepEpochs) };
    return spec;
  }

  /** The reverse of `values`. The fold opens if anything is not as it starts. */
  function set(spec, classes) {
    update(classes);
    const initial = JSON.stringify(values());
    choose(algorithm, spec.algorithm);
    parameters.get(spec.algorithm)?.set(spec.params);
    setValues(plain, spec);
    threshold.set(spec);
    monotone.set(spec.monotone);
    validation.value = SPLITS.find((name) => name in spec) ?? "";
    for (const [name, control] of Object.entries(columns)) choose(control, spec[name]);
    biasVariance.checked = Boolean(spec.bias_variance);
    sweep.checked = Boolean(spec.sweep);
    if (spec.sweep) {
      sweepNodes.value = spec.sweep.n_hidden.join(", ");
      sweepEpochs.value = spec.sweep.epochs.join(", ");
    }
    balanced.checked = Boolean(spec.class_weight);
    if (spec.class_weight instanceof Object) {
      classWeight = spec.class_weight;
      const weights = Object.entries(classWeight).map(([name, by]) => `${quoted(name)} by ${by}`);
      fill(balancing, `As the earlier job weighed them: ${weights.join(", ")}.`);
    }
    update(classes);
    element.open = JSON.stringify(values()) !== initial;
  }

  const controls = () => ({
    algorithm,
    ...controlsOf(plain),
    ...shown?.controls,
    ...columns,
    ...threshold.controls,
    monotone: monotone.control,
    class_weight: balanced,
    bias_variance: biasVariance,
    sweep,
    "sweep.n_hidden": sweepNodes,
    "sweep.epochs": sweepEpochs,
  });

  /** The columns that these options take from the inputs, each with its role. */
  const roles = () => [
    [isOn(columns.group_column) ? columns.group_column.value : "", "Groups"],
    [columns.weight_column.value, "Weights"],
  ];
  const check = () => oneWay.hidden || monotone.checkAdded();
  return { element, update, values, set, check, controls, roles };
}
