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

/** Replaces the choices with a training job's options. */
export function adoptChoices(dataset, { target, columns, drop = [], ...options }) {
  const used = new Set(columns);
  const ticks = columns
    ? dataset.columns.map(({ name }) => [name, used.has(name)])
    : drop.map((name) => [name, false]);
  saveChoices(dataset, { target, options, ticks, kinds: [] });
}
