// Everything about a training job but its target. Only what applies to the algorithm is shown.

import { ALGORITHMS } from "../format.js";
import { h } from "../ui/dom.js";
import {
  InputError,
  checkField,
  checkbox,
  field,
  numberIn,
  numberInput,
  select,
  textInput,
} from "../ui/forms.js";
import { disclosure } from "../ui/parts.js";
import { thresholdFields } from "./threshold.js";

const VALIDATIONS = [
  ["", "Random folds, stratified"],
  ["group_column", "Whole groups"],
  ["time_column", "Later periods"],
];

const count = () => numberInput({ min: 1, placeholder: "Default" });
const counts = (value) =>
  textInput({
    value,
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

export function trainingOptions(columnNames) {
  const algorithm = select(Object.entries(ALGORITHMS));
  const preset = select([
    ["default", "Tuned defaults"],
    ["paper", "As in the paper"],
  ]);
  const [members, epochs, nodes] = [count(), count(), count()];
  const more = textInput({ placeholder: '{"encoding": "standard"}' });
  const validation = select(VALIDATIONS);
  const splitColumn = select(
    [["", "Choose a column"], ...columnNames.map((name) => [name, name])],
    { required: true },
  );
  const folds = numberInput({ min: 2, placeholder: "5" });
  const seed = numberInput({ min: 0, placeholder: "0" });
  const timeLimit = numberInput({ min: 1, placeholder: "None" });
  const threshold = thresholdFields();
  const [balanced, sweep, biasVariance] = [checkbox(), checkbox(), checkbox()];
  const [sweepNodes, sweepEpochs] = [counts("2, 4, 8, 16, 32, 64"), counts("1, 2, 3, 4, 5")];

  const studies = group(
    "Extra studies",
    checkField("Sweep nodes against epochs", sweep, "Trains once more for each number of nodes."),
    field("Nodes to try", sweepNodes),
    field("Epochs to try", sweepEpochs),
    checkField("Bias and variance", biasVariance, "Against an estimate of the Bayes classifier."),
  );
  const element = disclosure(
    "Training options",
    group(
      "Model",
      field("Algorithm", algorithm, "Automatic picks the better one."),
      field("Settings", preset),
      field("Members", members),
      field("Most epochs", epochs),
      field("Hidden nodes", nodes),
      field("Other parameters", more, "JSON, as in the API’s `params`."),
    ),
    studies,
    group(
      "Validation",
      field("Hold out", validation),
      field("By column", splitColumn),
      field("Folds", folds),
      field("Seed", seed),
      field("Time limit in seconds", timeLimit),
    ),
    group(
      "Choosing the label",
      threshold.elements,
      checkField("Balance the classes", balanced, "Rare classes are answered more often."),
    ),
  );

  function update(classes) {
    const isWalsh = algorithm.value === "walsh_mlp";
    offer(algorithm.value !== "auto", preset, members, epochs, more);
    offer(isWalsh, nodes, sweep);
    offer(isOn(sweep), sweepNodes, sweepEpochs);
    offer(isWalsh && classes.length === 2, biasVariance);
    offer(validation.value !== "", splitColumn);
    studies.hidden = !isWalsh;
    threshold.setClasses(classes);
  }

  function values() {
    const list = (input) => input.value.split(",").map(Number);
    const spec = {
      algorithm: algorithm.value,
      cv_folds: numberIn(folds),
      seed: numberIn(seed),
      time_limit_seconds: numberIn(timeLimit),
      bias_variance: isOn(biasVariance),
      ...threshold.values(),
    };
    if (isOn(preset)) {
      const given = {
        n_members: numberIn(members),
        max_epochs: numberIn(epochs),
        n_hidden: numberIn(nodes),
      };
      Object.assign(spec, {
        preset: preset.value,
        params: { ...given, ...parameters(more.value) },
      });
    }
    if (isOn(splitColumn)) spec[validation.value] = splitColumn.value;
    if (isOn(balanced)) spec.class_weight = "balanced";
    if (isOn(sweep)) spec.sweep = { n_hidden: list(sweepNodes), epochs: list(sweepEpochs) };
    return spec;
  }

  const groupColumn = () => (validation.value === "group_column" ? splitColumn.value : "");
  return { element, update, values, groupColumn };
}

function parameters(text) {
  try {
    const parsed = JSON.parse(text.trim() || "{}");
    if (Object.getPrototypeOf(parsed) === Object.prototype) return parsed;
  } catch {
    // The message below covers it.
  }
  throw new InputError('Other parameters must be a JSON object, such as {"encoding": "standard"}.');
}
