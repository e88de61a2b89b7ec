// The tab that scores a whole file.

import { call, newest } from "../api.js";
import { thresholdFields } from "../data/threshold.js";
import { uploader } from "../data/uploader.js";
import { counted, moment, quoted } from "../format.js";
import { go } from "../router.js";
import { h } from "../ui/dom.js";
import { checkField, checkbox, field, form, select } from "../ui/forms.js";
import { OPTIONS, elementsOf, otherFields, valuesOf } from "../ui/options.js";
import { card, disclosure } from "../ui/parts.js";
import { errorSlot } from "../ui/states.js";

export async function scoreTab(model, signal) {
  const datasets = await newest("datasets", signal);
  const threshold = thresholdFields(model.classes);
  const strict = checkbox();
  const others = otherFields(OPTIONS.scoring, ["positive_class", "threshold", "strict"]);

  async function score(datasetId) {
    const chosen = { strict: strict.checked, ...threshold.values(), ...valuesOf(others) };
    const body = { dataset_id: datasetId, ...chosen };
    const job = await call("POST", `models/${model.id}/score`, { body });
    if (!signal.aborted) go(`/jobs/${job.id}`);
  }

  const dropped = uploader({
    prompt: "Drop the file to score",
    onRead: ({ id }) => score(id),
    toScore: true,
  });
  const hint = `It needs the model’s ${counted(model.features.length, "column")}, by name. If it also has ${quoted(model.target)}, you get its accuracy too.`;
  const options = disclosure(
    "Scoring options",
    h(
      "div.fields",
      threshold.elements,
      checkField("Strict", strict, "Fail on a missing, unseen or far-off value."),
      elementsOf(others),
    ),
  );
  return [
    h(
      "div.split",
      card({ title: "Score a new file", hint }, dropped.element),
      storedCard(datasets, score),
    ),
    h("div.card", options),
  ];
}

function storedCard(datasets, score) {
  const title = "Or a stored table";
  if (!datasets.length)
    return card({ title, hint: "No tables are stored. Drop a file to add one." });
  const option = ({ id, name, n_rows, created_at }) => [
    id,
    `${name} · ${counted(n_rows, "row")} · ${moment(created_at)}`,
  ];
  const choice = select([["", "Choose a table"], ...datasets.map(option)], { required: true });
  const button = h("button.primary", "Score");
  const errors = errorSlot();
  const submit = () => score(choice.value);
  return card(
    { title },
    form({ button, errors, submit }, field("Table", choice), errors, h("div.actions", button)),
  );
}
