// Takes a file by drop or by choice, uploads it, and offers reading options if it is refused.

import { call, upload } from "../api.js";
import { bytes, quoted } from "../format.js";
import { ApiError } from "../http.js";
import { fill, h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { toast } from "../ui/parts.js";
import { errorSlot } from "../ui/states.js";
import { readingOptions } from "./reading-options.js";

const FORMATS = "CSV, TSV, Excel, ODS, Parquet, JSON, JSON Lines or ARFF, zipped or not";

// The server does not keep the file as it was sent, so reading it another way needs it from here.
let latest = null;

export const fileOf = (dataset) => (latest?.id === dataset.id ? latest.file : null);

/** A model can settle a column with two meanings. For training, the user is asked at once. */
async function refuseUnsettled({ id, columns, warnings }) {
  const doubt = warnings.find(({ code }) => code === "ambiguous_column");
  if (!doubt) return;
  await call("DELETE", `datasets/${id}`);
  const options = columns.map((each) => each.needs_option).filter(Boolean);
  throw new ApiError(
    422,
    doubt.message,
    options.map((field) => ({ field })),
  );
}

/** `onRead(dataset)` may be async. With `again`, the options start open, and `file` chosen. */
export function uploader({ prompt, onRead, again = false, file = null, toScore = false }) {
  const options = readingOptions();
  const errors = errorSlot();
  const status = h("div.slot");
  const button = h("button.primary");
  const retry = h("div.actions", button);
  const picker = h("input", { type: "file", hidden: true, onchange: () => take(picker.files[0]) });
  const choose = h(again ? "button" : "button.primary", {
    type: "button",
    onclick: () => picker.click(),
  });
  const zone = h(
    "div.drop-zone",
    h("p.prompt", prompt),
    h("p.note", FORMATS),
    fill(choose, "Choose a file"),
    picker,
  );
  const element = form({ button, errors, submit }, zone, status, errors, options.element, retry);

  function offerRetry(isOffered) {
    retry.hidden = !isOffered;
    button.disabled = !file;
    if (file) fill(button, `Read ${quoted(file.name)} again`);
  }

  function take(chosen) {
    if (!chosen || button.ariaDisabled === "true") return;
    file = chosen;
    picker.value = "";
    offerRetry(false);
    element.requestSubmit();
  }

  async function submit() {
    if (!file) return;
    try {
      const dataset = await upload("datasets", file, options.values(), showProgress(status, file));
      if (!toScore) await refuseUnsettled(dataset);
      latest = { id: dataset.id, file };
      if (element.isConnected) await onRead(dataset);
      else toast(`${quoted(dataset.name)} is uploaded.`);
    } catch (error) {
      offerRetry(true);
      options.highlight(error.fields);
      throw error;
    } finally {
      fill(status);
    }
  }

  zone.ondragover = () => zone.classList.add("over");
  zone.ondragleave = () => zone.classList.remove("over");
  zone.ondrop = ({ dataTransfer }) => {
    zone.classList.remove("over");
    take(dataTransfer.files[0]);
  };
  offerRetry(file !== null);
  if (again) options.unfold();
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
