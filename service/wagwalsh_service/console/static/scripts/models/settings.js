// The options that a model was trained with, in the words of the training form.

import { ALGORITHMS, PRESETS, brief, quoted, roundPercent } from "../format.js";

const NONE = "None";
const DIRECTIONS = { increasing: "only raises", decreasing: "only lowers" };

/** A parameter's value. A tuned one has more digits than anyone can read. */
export function setting(value) {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(6)));
  return typeof value === "string" ? value : JSON.stringify(value);
}

const joined = (items) => items.join(", ") || NONE;

export function thresholdOf({ decision: { threshold, positive_class }, provenance: { choice } }) {
  if (threshold === null) return NONE;
  const rule = `${setting(threshold)} for ${quoted(positive_class)}`;
  if (choice?.top_share) return `${rule}, to flag ${roundPercent(choice.top_share)} of rows`;
  if (!choice?.false_positive_cost) return rule;
  const [alarm, miss] = [choice.false_positive_cost, choice.false_negative_cost].map(brief);
  return `${rule}, as a false alarm costs ${alarm} and a miss ${miss}`;
}

function classWeightsOf({ decision }, options) {
  if (options.class_weight === "balanced") return "Balanced";
  const weights = Object.entries(decision.class_weight ?? {});
  return joined(weights.map(([label, weight]) => `${quoted(label)} ${brief(weight)}`));
}

function holdOutOf({ method, column }) {
  if (method === "stratified") return "Random folds";
  return `${method === "group" ? "Whole groups" : "Later periods"} by ${quoted(column)}`;
}

/** Pairs of a name and a text, the same names for every model. */
export function settingsOf(model) {
  const { provenance, decision, report } = model;
  // A model of the first file format did not record them, and shows only what follows from them.
  const options = provenance.options ?? {};
  const recorded = (text) => (provenance.options ? text : "Not recorded");
  const oneWay = Object.entries(options.monotone ?? {});
  return [
    ["Algorithm asked for", ALGORITHMS[report.auto ? "auto" : model.algorithm]],
    ["Settings", PRESETS[provenance.preset]],
    ["Threshold", thresholdOf(model)],
    [
      "Class of interest",
      decision.positive_class === null ? "Default" : quoted(decision.positive_class),
    ],
    ["Class weights", classWeightsOf(model, options)],
    ["Hold out", holdOutOf(report.validation)],
    ["Folds", String(report.validation.n_folds)],
    ["Seed", String(provenance.seed)],
    ["Row weights", options.weight_column ? quoted(options.weight_column) : "All rows alike"],
    ["One-way effects", joined(oneWay.map(([name, way]) => `${quoted(name)} ${DIRECTIONS[way]}`))],
    [
      "Columns unticked",
      recorded(
        options.columns ? "All that it does not read" : joined((options.drop ?? []).map(quoted)),
      ),
    ],
  ];
}

/** The names of the parameters that were set for a model, and not left to its preset. */
export const givenParameters = ({ provenance }) => Object.keys(provenance.options?.params ?? {});
