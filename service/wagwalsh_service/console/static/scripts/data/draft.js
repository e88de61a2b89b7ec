// What was chosen on a table's page, kept so that no return to it brings back a column.
//
// Choices are `{ target, options, ticks, kinds }`. `options` are as a job has them. `ticks` and
// `kinds` are pairs of a column's name and a value, and those kinds are not yet applied.

import { readDraft, saveDraft } from "../ui/drafts.js";

const keyOf = ({ id }) => `training:${id}`;

export const choicesOf = (dataset) => readDraft(keyOf(dataset)) ?? {};

/** Changes some of the choices, and keeps the others. */
export const saveChoices = (dataset, changes) =>
  saveDraft(keyOf(dataset), { ...choicesOf(dataset), ...changes });

export const forgetChoices = (dataset) => saveDraft(keyOf(dataset), undefined);

/** To the same file, read differently. Those that name no column of it have no effect. */
export function carryChoices(from, to) {
  const choices = choicesOf(from);
  const kinds = [...Object.entries(from.options.kinds ?? {}), ...(choices.kinds ?? [])];
  saveChoices(to, { ...choices, kinds });
}

/** Replaces the choices with those that a training job was given. */
export function adoptChoices(dataset, { spec, time_limit_seconds }) {
  const names = dataset.columns.map(({ name }) => name);
  // A job may spell a name in another case, or with other spaces.
  const folded = (name) => name.toLowerCase().replace(/\s/g, "");
  const spelled = (given) =>
    names.includes(given) ? given : (names.find((name) => folded(name) === folded(given)) ?? given);

  const { target, columns, drop = [], monotone = {}, ...options } = spec;
  const roles = ["group_column", "weight_column", "time_column"].filter((key) => key in options);
  for (const key of roles) options[key] = spelled(options[key]);
  options.monotone = Object.fromEntries(
    Object.entries(monotone).map(([name, direction]) => [spelled(name), direction]),
  );
  options.time_limit_seconds = time_limit_seconds ?? undefined;
  const used = new Set(columns?.map(spelled));
  const ticks = columns
    ? names.map((name) => [name, used.has(name)])
    : drop.map((name) => [spelled(name), false]);
  saveChoices(dataset, { target: spelled(target), options, ticks, kinds: [] });
}
