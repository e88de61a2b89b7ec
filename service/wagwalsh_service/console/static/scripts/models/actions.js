// Downloading and deleting a model.

import { download } from "../api.js";
import { describeModel } from "../catalog.js";
import { quoted, shortId } from "../format.js";
import { deleteButton } from "../ui/deleting.js";
import { infoDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { actionButton, errorSlot } from "../ui/states.js";

export function downloadButton({ id, has_held_out }) {
  function onclick() {
    const errors = errorSlot();
    const option = (title, about, route, suffix) =>
      actionButton("button.option", [h("strong", title), h("span.note", about)], errors, () =>
        download(`models/${id}/${route}`, id + suffix),
      );
    const options = h(
      "div.options",
      option("Model file", "For wagwalsh.load, or for another server", "file", ".safetensors"),
      option("ONNX graph", "For onnxruntime, with encoding and calibration", "onnx", ".onnx"),
      has_held_out &&
        option("Held-out predictions", "The CSV behind the metrics", "held-out", ".held-out.csv"),
    );
    infoDialog("Download", options, errors);
  }
  return h("button", { type: "button", onclick }, "Download");
}

export const deleteModel = (model, options) =>
  deleteButton({
    path: `models/${model.id}`,
    what: `the model ${shortId(model.id)}`,
    which: describeModel(model),
    consequence: `Calls that predict ${quoted(model.target)} with it will fail from then on.`,
    ...options,
  });
