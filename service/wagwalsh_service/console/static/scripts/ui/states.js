// What stands in for content that is empty, on its way, or failed.

import { fill, h, withCode } from "./dom.js";
import { toast } from "./parts.js";
import { reword } from "./wording.js";

export const loading = (text = "Loading…") =>
  h("div.state.loading", { role: "status" }, h("span.spinner"), text);

export const empty = (title, advice, action) =>
  h("div.state.empty", h("h2", title), advice && h("p", withCode(advice)), action);

export function failure(error, retry) {
  // An error without a status is the console's own fault, so the browser's log gets its stack.
  if (error.status === undefined && error.name !== "AbortError") reportError(error);
  const again = retry && h("button.small", { type: "button", onclick: retry }, "Try again");
  return h("div.failure", { role: "alert" }, h("p", withCode(reword(error.message))), again);
}

/** An element that shows what `build` resolves to. Its `reload()` builds it anew. */
export function deferred(build) {
  const slot = h("div.slot");
  let latest = 0;
  slot.reload = async () => {
    const turn = ++latest;
    slot.ariaBusy = "true";
    if (!slot.hasChildNodes()) fill(slot, loading());
    const content = await build().catch((error) => failure(error, slot.reload));
    if (turn !== latest) return;
    fill(slot, content);
    slot.ariaBusy = "false";
  };
  slot.reload();
  return slot;
}

/** Runs `work` once at a time, with `button` marked busy, and shows its error in `errors`. */
export async function attempt(button, errors, work) {
  if (button.ariaDisabled === "true") return;
  // A button that is really disabled would lose the keyboard's focus.
  button.ariaDisabled = "true";
  fill(errors);
  try {
    await work();
  } catch (error) {
    if (error.name === "AbortError") return;
    fill(errors, failure(error)).scrollIntoView({ block: "nearest" });
    // Its page or dialog has gone, and the user would take silence for success.
    if (!errors.isConnected) toast(["That did not work. ", reword(error.message)]);
  } finally {
    button.ariaDisabled = null;
  }
}

export const errorSlot = () => h("div.slot");

export function actionButton(selector, label, errors, work) {
  const button = h(
    selector,
    { type: "button", onclick: () => attempt(button, errors, work) },
    label,
  );
  return button;
}
