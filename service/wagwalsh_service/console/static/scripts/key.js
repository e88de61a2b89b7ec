// The API key: asked for once, and kept for as long as the tab is open.

import { ApiError, exchange } from "./http.js";
import { formDialog } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { forgetDrafts } from "./ui/drafts.js";
import { field } from "./ui/forms.js";

// Servers under different prefixes of one host share a storage.
const SLOT = `wagwalsh-key:${location.pathname}`;

let forgetButton = null;
let asking = null;

export const currentKey = () => sessionStorage.getItem(SLOT);

export function installKeyButton(button) {
  forgetButton = button;
  button.hidden = currentKey() === null;
  button.onclick = () => {
    sessionStorage.removeItem(SLOT);
    forgetDrafts(); // They may hold a row that only the key could fetch.
    location.reload();
  };
}

/** Calls that are refused together share one dialog. */
export function askForKey() {
  asking ??= ask().finally(() => (asking = null));
  return asking;
}

async function ask() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const accepted = await formDialog({
    title: "This server needs its API key",
    body: field(
      "API key",
      input,
      "The value of `WAGWALSH_API_KEY`. It is kept until you close this tab.",
    ),
    confirm: "Unlock",
    lasting: true,
    async submit() {
      const key = input.value.trim();
      await exchange("GET", "aliases?limit=1", { key });
      sessionStorage.setItem(SLOT, key);
      forgetButton.hidden = false;
    },
  });
  if (!accepted) throw new ApiError(401, "This server needs its API key. Try again to enter it.");
}
