// Dialogs that point an alias at a model.

import { call, newest } from "../api.js";
import { algorithmOf, percent, quoted, shortId } from "../format.js";
import { currentVisit, refresh } from "../router.js";
import { formDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { field, select, suggestions, textInput } from "../ui/forms.js";
import { notices, toast } from "../ui/parts.js";
import { deferred } from "../ui/states.js";
import { modelName } from "./actions.js";

const NAME_RULE =
  "Letters, digits, dots, hyphens and underscores, starting with a letter or digit.";

export const describeModel = (model) =>
  `${algorithmOf(model)} · ${percent(model.metrics.accuracy)}`;

/** Runs `move`, which resolves to the alias, once the user confirms. */
export async function confirmMove({ move, ...dialog }) {
  const visit = currentVisit();
  let alias;
  if (!(await formDialog({ ...dialog, submit: async () => (alias = await move()) }))) return;
  toast(`${quoted(alias.name)} now names ${shortId(alias.model_id)}.`);
  if (!visit.aborted) refresh();
}

const point = (name, modelId) => call("PUT", `aliases/${name}`, { body: { model_id: modelId } });

/** What would surprise the callers of an alias that moved from one model to another. */
function surprises(from, to) {
  if (!from || !to || from.id === to.id) return [];
  const known = new Set(from.features);
  const needed = to.features.filter((name) => !known.has(name));
  const labels = (model) => JSON.stringify(model.classes.toSorted());
  return [
    needed.length &&
      `The new model needs columns that the present one does not, such as ${quoted(needed[0])}.`,
    labels(from) !== labels(to) && "The new model answers with other labels.",
  ]
    .filter(Boolean)
    .map((message) => ({ message }));
}

export function aliasButton(model) {
  function onclick() {
    const name = textInput({
      required: true,
      pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
      title: NAME_RULE,
      placeholder: "production",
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
        fill(
          effect,
          holder && [
            h("p", `This moves the alias from ${modelName(holder)}.`),
            notices(surprises(holder, model)),
          ],
        );
      };
      name.oninput();
      return [suggestions(name, [...holders.keys()]), effect];
    });
    confirmMove({
      title: "Point an alias at this model",
      body: [
        field(
          "Alias",
          name,
          "Callers use it in place of the id. A new name creates it, and a known one moves it.",
        ),
        known,
      ],
      confirm: "Set alias",
      move: () => point(name.value, model.id),
    });
  }
  return h("button", { type: "button", onclick, "data-focus": "set-alias" }, "Set alias");
}

export function moveAlias(alias, models) {
  const choice = select(
    [...models.values()].map((model) => [
      model.id,
      `${modelName(model)} · ${describeModel(model)}`,
    ]),
    {
      required: true,
      value: alias.model_id,
    },
  );
  const effect = h("div.slot", { role: "status" });
  choice.onchange = () =>
    fill(effect, notices(surprises(models.get(alias.model_id), models.get(choice.value))));
  confirmMove({
    title: `Move ${quoted(alias.name)}`,
    body: [field("Model", choice, "Its callers get this model’s answers within a second."), effect],
    confirm: "Move",
    move: () => point(alias.name, choice.value),
  });
}
