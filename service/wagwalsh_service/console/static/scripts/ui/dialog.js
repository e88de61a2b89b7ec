// Modal dialogs. The browser's own element traps the focus, and gives it back afterwards.

import { h, newId } from "./dom.js";
import { form } from "./forms.js";
import { errorSlot } from "./states.js";

/** Resolves when the dialog closes. A `lasting` one stays open when the page changes. */
function open(title, build, lasting = false) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id, "data-lasting": lasting ? "" : undefined });
  const closeButton = (label) =>
    h("button", { type: "button", onclick: () => dialog.close() }, label);
  dialog.append(h("h2", { id }, title), build(dialog, closeButton));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve();
    };
  });
}

export const infoDialog = (title, ...body) =>
  open(title, (_, closeButton) => h("div.stack", body, h("div.actions.end", closeButton("Close"))));

/** Resolves to whether `submit` succeeded. Its errors show in the dialog, which stays open. */
export async function formDialog({
  title,
  body,
  confirm,
  submit,
  danger = false,
  lasting = false,
}) {
  let succeeded = false;
  const build = (dialog, closeButton) => {
    const button = h(danger ? "button.danger" : "button.primary", confirm);
    const errors = errorSlot();
    const finish = async () => {
      const work = submit();
      succeeded = work.then(
        () => true,
        () => false,
      );
      await work;
      dialog.close();
    };
    const buttons = h("div.actions.end", closeButton("Cancel"), button);
    return form({ button, errors, submit: finish }, body, errors, buttons);
  };
  await open(title, build, lasting);
  // Closing the dialog does not call back a request that is on its way.
  return succeeded;
}
