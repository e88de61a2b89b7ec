// Deleting, which always asks first.

import { call } from "../api.js";
import { currentVisit, refresh } from "../router.js";
import { formDialog } from "./dialog.js";
import { h } from "./dom.js";
import { toast } from "./parts.js";
import { reworded } from "./refusals.js";

/**
 * `what` names the thing in a sentence, and `which` tells it from others of that name. `inRow`
 * gives the small button that tables use.
 */
export function deleteButton({ path, what, which, consequence, then = refresh, inRow = false }) {
  async function onclick() {
    const visit = currentVisit();
    const deleted = await formDialog({
      title: `Delete ${what}?`,
      body: [h("div.which", which), h("p", `${consequence} This cannot be undone.`)],
      confirm: "Delete",
      danger: true,
      submit: () => reworded(call("DELETE", path)),
    });
    if (!deleted) return;
    toast(`Deleted ${what}.`);
    if (!visit.aborted) then();
  }
  const selector = inRow ? "button.quiet.small" : "button";
  return h(selector, { type: "button", "aria-label": `Delete ${what}`, onclick }, "Delete");
}
