// What was chosen on a table's page, kept so that no return to it brings back a column.
//
// Choices are `{ target, options, ticks, kinds }`. `options` are as a job has them. `ticks` and
// `kinds` are pairs of a column's name and a value, and those kinds are not yet applied.

import { readDraft, saveDraft } from "../ui/drafts.js";

const ROLES = ["weight_column", "group_column", "time_column"];

const keyOf = ({ id }) => `training:${id}`;

export const choicesOf = (dataset) => readDraft(keyOf(dataset)) ?? {};

/** Changes some of the choices, and keeps the others. */
export const saveChoices = (dataset, changes) =>
  saveDraft(keyOf(dataset), { ...choicesOf(dataset), ...changes });

export const forgetChoices = (dataset) => saveDraft(keyOf(dataset), undefined);

/** Gives a column's name in another reading of its table, which may have named them anew. */
function renaming(from, to) {
  const [before, after] = [from, to].map(({ columns }) => columns.map(({ name }) => name));
  const areSameColumns =
    from.sha256 === to.sha256 &&
    from.reading.sheet === to.reading.sheet &&
    before.length === after.length;
  return (name) => (areSameColumns && after[before.indexOf(name)]) || name;
}

/** To the same file, read differently. `lost` gains the names that fit no column of it. */
export function carryChoices(from, to) {
  const { target, options = {}, ticks = [], kinds = [], lost = [] } = choicesOf(from);
  const rename = renaming(from, to);
  const renamed = (pairs) => pairs.map(([name, value]) => [rename(name), value]);
  for (const role of ROLES) options[role] &&= rename(options[role]);
  options.monotone &&= Object.fromEntries(renamed(Object.entries(options.monotone)));
  const carried = {
    target: rename(target),
    options,
    ticks: renamed(ticks),
    kinds: renamed([...Object.entries(from.options.kinds ?? {}), ...kinds]),
  };
  const known = new Set(to.columns.map(({ name }) => name));
  const absent = columnsNamed(carried).filter((name) => name && !known.has(name));
  saveChoices(to, { ...carried, lost: [...new Set([...lost, ...absent])] });
}

const columnsNamed = ({ target, options, ticks, kinds }) => [
  ...ticks.filter(([, isUsed]) => !isUsed).map(([name]) => name),
  ...ROLES.map((role) => options[role]),
  ...Object.keys(options.monotone ?? {}),
  ...kinds.map(([name]) => name),
  target,
];

/** Replaces the choices with a training job's options. */
export function adoptChoices(dataset, { target, columns, drop = [], ...options }) {
  const used = new Set(columns);
  const ticks = columns
    ? dataset.columns.map(({ name }) => [name, used.has(name)])
    : drop.map((name) => [name, false]);
  saveChoices(dataset, { target, options, ticks, kinds: [], lost: [] });
}
