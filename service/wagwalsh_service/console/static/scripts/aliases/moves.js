// Dialogs that point an alias at a model.

import { call, newest } from "../api.js";
import { describeModel, loadCatalog, modelName } from "../catalog.js";
import { quoted, shortId } from "../format.js";
import { currentVisit, refresh } from "../router.js";
import { linkWith } from "../ui/choices.js";
import { deleteButton } from "../ui/deleting.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import {
  InputError,
  checkField,
  checkbox,
  field,
  select,
  suggestions,
  textInput,
} from "../ui/forms.js";
import { notices, toast } from "../ui/parts.js";
import { isRefusal, reworded } from "../ui/refusals.js";
import { deferred } from "../ui/states.js";

const NAME_RULE =
  "Letters, digits, dots, hyphens and underscores, starting with a letter or digit.";
const MAX_NOTE_LENGTH = 1000;

/** Runs `move(note)`, which resolves to the alias, once the user confirms. */
async function confirmMove({ move, body, after, ...dialog }) {
  const visit = currentVisit();
  const note = h("textarea", { rows: 2, maxLength: MAX_NOTE_LENGTH });
  let alias;
  let isUnknown = false;
  async function submit() {
    try {
      alias = await reworded(move(note.value.trim() || undefined));
    } catch (error) {
      isUnknown ||= !isRefusal(error);
      throw error;
    }
  }
  const moved = await formDialog({
    ...dialog,
    body: [body, field("Note", note, "Why it moves, for the alias’s history."), after],
    submit,
  });
  if (moved) {
    const link = h("a", { href: `#/aliases/${alias.name}` }, quoted(alias.name));
    toast([link, ` now names the model ${shortId(alias.model_id)}.`]);
  }
  // A move whose reply was lost may have been made, and the page must not say otherwise.
  if ((moved || isUnknown) && !visit.aborted) refresh();
}

/**
 * Moves an alias past the server's guard only once the user has seen what differs, ticked a box and
 * given a reason. `target()` gives the alias's name and the model's id, as `control` has them.
 */
function guardedMove({ control, target, ...dialog }) {
  const differences = h("div.slot");
  const force = checkbox();
  control.addEventListener("input", () => {
    force.checked = false;
    fill(differences);
  });
  async function move(note) {
    const [name, model_id] = target();
    if (force.checked && !note) throw new InputError("Say in the note why the move is forced.");
    try {
      return await call("PUT", `aliases/${name}`, {
        body: { model_id, note, force: force.checked },
      });
    } catch (error) {
      if (!error.fields?.includes("force")) throw error;
      fill(
        differences,
        h("p.name", `This model would break the callers of ${quoted(name)}:`),
        notices(error.problems),
        thresholdAdvice(name, model_id, await loadCatalog()),
        checkField("Move it anyway", force, "Its callers are ready for these differences."),
      );
      throw new InputError("The alias has not moved.");
    }
  }
  confirmMove({ ...dialog, after: differences, move });
}

/** A lost threshold is the one difference that the console can mend. */
function thresholdAdvice(name, modelId, { models }) {
  const present = [...models.values()].find(({ aliases }) => aliases.includes(name));
  const { positive_class, threshold = null } = present?.decision ?? {};
  const model = models.get(modelId);
  if (threshold === null || model?.decision.threshold !== null) return null;
  if (!model.has_held_out || !model.classes.includes(positive_class)) return null;
  const href = linkWith(`/models/${modelId}/threshold`, {
    positive_class,
    way: "threshold",
    threshold,
  });
  return h("p", h("a", { href }, "Give it the same threshold first"));
}

export function aliasButton(model, { label = "Set alias", suggested, look = "button" } = {}) {
  function onclick() {
    const name = textInput({
      required: true,
      pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
      title: NAME_RULE,
      placeholder: "production",
      value: suggested,
    });
    const known = deferred(async () => {
      const holders = new Map(
        (await newest("models")).flatMap((holder) =>
          holder.aliases.map((alias) => [alias, holder]),
        ),
      );
      const effect = h("div.slot", { role: "status" });
      name.oninput = () => {
        const holder = holders.get(name.value);
        fill(effect, holder && h("p", `This moves the alias from ${modelName(holder)}.`));
      };
      name.oninput();
      return [suggestions(name, [...holders.keys()]), effect];
    });
    guardedMove({
      title: `Point an alias at ${modelName(model)}`,
      body: [
        field(
          "Alias",
          name,
          "Callers use it in place of the id. A new name creates it, and a known one moves it.",
        ),
        known,
      ],
      confirm: "Set alias",
      control: name,
      target: () => [name.value, model.id],
    });
  }
  return h(look, { type: "button", onclick, "data-focus": "set-alias" }, label);
}

export function moveAlias(alias, { models }, suggested = "") {
  const others = [...models.values()].filter(({ id }) => id !== alias.model_id);
  const option = (model) => [model.id, `${modelName(model)} · ${describeModel(model)}`];
  const choice = select([["", "Choose a model"], ...others.map(option)], {
    required: true,
    value: suggested,
  });
  guardedMove({
    title: `Move ${quoted(alias.name)}`,
    body: field("Model", choice, "Its callers get this model’s answers within a second."),
    confirm: "Move",
    control: choice,
    target: () => [alias.name, choice.value],
  });
}

/** The model before the latest move that has not been undone. `moves` are newest first. */
function earlierModel(moves) {
  let undone = 0;
  for (const { action, previous_model_id } of moves) {
    if (action === "rollback") undone += 1;
    else if (undone-- === 0) return previous_model_id;
  }
  return null;
}

function rollBack({ name, updated_at }, catalog) {
  const destination = deferred(async () => {
    const moves = await newest(`aliases/${name}/history`);
    const id = earlierModel(moves);
    if (!id) return h("p", "It has named no earlier model.");
    return [
      h("div", "It now names ", catalog.modelCell(moves[0].model_id)),
      h("div", "It goes back to ", catalog.modelCell(id)),
    ];
  });
  confirmMove({
    title: `Roll back ${quoted(name)}?`,
    body: destination,
    confirm: "Roll back",
    // A retry with another note is still the same step back.
    move: (note) =>
      call("POST", `aliases/${name}/rollback`, { body: { note }, intent: updated_at }),
  });
}

export function aliasActions(alias, catalog, { inRow = false, then } = {}) {
  const { name } = alias;
  const button = (selector, label, onclick) =>
    h(
      inRow ? selector : "button",
      {
        type: "button",
        "aria-label": `${label} ${name}`,
        "data-focus": `${label} ${name}`,
        onclick,
      },
      label,
    );
  return [
    button("button.small", "Move", () => moveAlias(alias, catalog)),
    button("button.quiet.small", "Roll back", () => rollBack(alias, catalog)),
    deleteButton({
      path: `aliases/${name}`,
      what: `the alias ${quoted(name)}`,
      which: ["It names ", catalog.modelCell(alias.model_id)],
      consequence:
        "Calls that use this name will fail, and its history and recorded rows are lost. Its model stays.",
      inRow,
      then,
    }),
  ];
}
