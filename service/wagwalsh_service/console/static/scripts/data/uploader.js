// Takes a file by drop or by choice, uploads it, and offers reading options if it is refused.

import { call, upload } from "../api.js";
import { bytes, quoted } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { InputError, form } from "../ui/forms.js";
import { toast } from "../ui/parts.js";
import { isRefusal, namesIn, refusalsBeside } from "../ui/refusals.js";
import { errorSlot } from "../ui/states.js";
import { readingOptions } from "./reading-options.js";

const FORMATS = "CSV, TSV, Excel, ODS, Parquet, JSON, JSON Lines or ARFF, zipped or not";

// The server does not keep the file as it was sent, so reading it another way needs it from here.
const files = new Map();

/** Removes a table that was stored for a job which was refused. Resolves to whether it is gone. */
export const discard = (id) =>
  call("DELETE", `datasets/${id}`).then(
    () => true,
    () => false,
  );

/** A model can settle a column with two meanings. For training, the user is asked at once. */
function refuseUnsettled({ columns, warnings }) {
  const doubt = warnings.find(({ code }) => code === "ambiguous_column");
  if (!doubt) return;
  const fields = columns.map((each) => each.needs_option).filter(Boolean);
  throw new InputError(doubt.message, ...fields);
}

/**
 * `onRead(dataset)` may be async. If it is refused, the table is removed and the file is offered
 * again under `verb`, and the refusal may name one of its `controls`. With the table that was
 * `read` before, the form starts from that one's file and options, with `option` in front.
 */
export function uploader({ prompt, onRead, verb = "Read", toScore, controls, read, option }) {
  const options = readingOptions(read);
  let file = files.get(read?.id);
  // A table whose `onRead` got no answer. Another upload would make a second one.
  let undecided = null;
  const errors = errorSlot();
  const status = h("div.slot");
  const button = h("button.primary");
  const retry = h("div.actions", button);
  const picker = h("input", { type: "file", hidden: true, onchange: () => take(picker.files[0]) });
  const choose = h(file ? "button" : "button.primary", {
    type: "button",
    onclick: () => picker.click(),
  });
  const zone = h(
    "div.drop-zone",
    h("p.prompt", file ? "Or drop another file" : prompt),
    h("p.note", FORMATS),
    fill(choose, "Choose a file"),
    picker,
  );
  const run = refusalsBeside({ controls: { ...options.controls, ...controls }, errors });
  const submit = () => file && run(send);
  const element = form({ button, errors, submit }, zone, status, errors, options.element, retry);

  function offerRetry(isOffered) {
    retry.hidden = !isOffered;
    button.disabled = !file;
    if (file) fill(button, `${verb} ${quoted(file.name)} again`);
  }

  function take(chosen) {
    if (!chosen || button.ariaDisabled === "true") return;
    file = chosen;
    undecided = null;
    picker.value = "";
    offerRetry(false);
    element.requestSubmit();
  }

  async function store() {
    const fields = options.values();
    if (undecided?.fields !== JSON.stringify(fields)) {
      const sending = upload("datasets", file, fields, showProgress(status, file));
      const dataset = await sending.finally(() => fill(status));
      undecided = { dataset, fields: JSON.stringify(fields) };
    }
    return undecided.dataset;
  }

  async function send() {
    let dataset;
    try {
      dataset = await store();
      if (!toScore) refuseUnsettled(dataset);
      files.set(dataset.id, file);
      if (element.isConnected) await onRead(dataset);
      else toast(`${quoted(dataset.name)} is uploaded.`);
    } catch (error) {
      if (dataset && isRefusal(error) && (await discard(dataset.id))) undecided = null;
      offerRetry(true);
      options.bringForward(namesIn(error));
      throw error;
    }
  }

  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    take(dataTransfer.files[0]);
  };
  offerRetry(Boolean(file));
  if (read) options.bringForward([option]);
  return { element, take };
}

function showProgress(slot, file) {
  const stop = new AbortController();
  const text = h(
    "span",
    { role: "status" },
    `Uploading ${quoted(file.name)} (${bytes(file.size)})…`,
  );
  const bar = h("progress", { max: 1, value: 0, "aria-label": "Upload" });
  const cancel = h("button.small", { type: "button", onclick: () => stop.abort() }, "Stop");
  fill(slot, h("div.actions.apart", text, cancel), bar);
  function onProgress(share) {
    bar.value = share;
    if (share < 1) return;
    fill(text, `Reading ${quoted(file.name)}…`);
    bar.removeAttribute("value");
  }
  return { signal: stop.signal, onProgress };
}
