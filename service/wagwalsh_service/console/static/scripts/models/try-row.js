// The tab on which a row is typed in and predicted.

import { call, get } from "../api.js";
import { percent, quoted } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { readDraft, saveDraft } from "../ui/drafts.js";
import { form } from "../ui/forms.js";
import { card } from "../ui/parts.js";
import { refusalsBeside } from "../ui/refusals.js";
import { actionButton, attempt, empty, errorSlot, loading } from "../ui/states.js";
import { contributionsCard, labelCard, memberVotesCard } from "./answer.js";
import { curlCard } from "./curl.js";
import { previewRow, rowForm, withoutPlace } from "./row-form.js";

const INCLUDE = ["members", "agreement", "conformal", "contributions"];
const EMPTY_FIELDS = "An empty field is a missing value.";

export async function tryTab(model, signal, hasDataset) {
  const [schema, wasAsked] = await Promise.all([
    get(`models/${model.id}/schema`, signal),
    questionsOf(model, signal),
  ]);
  const path = `models/${model.id}/predict`;
  const fields = rowForm(model.features, schema);
  const button = h("button.primary", "Predict");
  const errors = errorSlot();
  const origin = h("p.hint");
  const spoken = h("p.unseen", { role: "status" });
  const answer = h("div.stack.answer", loading("Predicting…"));

  const draft = `row:${model.id}`;
  function keep(about) {
    fill(origin, `${about} ${EMPTY_FIELDS}`);
    saveDraft(draft, { row: fields.row(), about });
  }
  function setRow({ row, about }) {
    fields.setRow(row);
    keep(about);
  }

  const showingRefusal = refusalsBeside({ controls: fields.controls, errors });
  const predict = () => showingRefusal(ask);
  let include = [...INCLUDE, "interval"];
  let latest = null;
  async function ask() {
    // Two buttons predict, and the reply for an earlier row must not replace a later one's.
    latest?.abort();
    const turn = (latest = new AbortController());
    const row = fields.row();
    const body = { rows: [row], include };
    answer.classList.add("stale");
    let prediction;
    try {
      const wanted = AbortSignal.any([signal, turn.signal]);
      // The row is made up. The curl command is for real ones, so it goes without this.
      const trial = { ...body, track_drift: false };
      [prediction] = (await call("POST", path, { body: trial, signal: wanted })).predictions;
    } catch (error) {
      if (turn.signal.aborted) return;
      // A model of the first file format has no intervals.
      if (error.problems?.some(({ field }) => field === "include") && include !== INCLUDE) {
        include = INCLUDE;
        return await ask();
      }
      fill(
        answer,
        empty("No answer for this row", "See the message in the form, then predict again."),
      );
      if (error.status === 422) error.message = withoutPlace(error.message);
      throw error;
    } finally {
      answer.classList.toggle("stale", JSON.stringify(row) !== JSON.stringify(fields.row()));
    }
    fill(
      spoken,
      `Predicted ${prediction.label}, with probability ${percent(prediction.confidence)}.`,
    );
    fill(
      answer,
      labelCard(prediction, model.target),
      contributionsCard(prediction, row),
      memberVotesCard(prediction, (member) => wasAsked(member, prediction.label)),
      curlCard(path, body),
    );
    return prediction;
  }

  let dataset = null;
  let next = 0;
  const fromTable = actionButton("button", "Use a row of the table", errors, async () => {
    dataset ??= await get(`datasets/${model.dataset_id}`, signal);
    const at = next++ % dataset.preview.length;
    const row = previewRow(dataset, at);
    const label = quoted(row[model.target] ?? "");
    setRow({
      row,
      about: `From row ${at + 1} of the training table, where ${model.target} is ${label}.`,
    });
    await predict();
  });
  const typical = { row: schema.examples[0], about: "This is a typical row." };
  const reset = actionButton("button.quiet.small", "Reset", errors, () => {
    setRow(typical);
    return predict();
  });

  const submit = async () => {
    // On a narrow screen the answer is below the form. A refusal must stay in sight.
    if (await predict()) answer.firstChild.scrollIntoView({ block: "nearest" });
  };
  const element = form(
    { button, errors, submit },
    fields.element,
    errors,
    h("div.actions", button, hasDataset && fromTable),
  );
  element.oninput = () => {
    answer.classList.add("stale");
    keep("This is the row as you edited it.");
  };
  setRow(readDraft(draft) ?? typical);
  attempt(button, errors, predict);
  return h("div.try", card({ title: "Row", tools: reset }, origin, element), answer, spoken);
}

/** With many classes, a Walsh member is asked about only a few of them. */
async function questionsOf({ id, algorithm, classes }, signal) {
  if (algorithm !== "walsh_mlp" || classes.length === 2) return () => true;
  const { members } = await get(`models/${id}/walsh`, signal);
  const sides = new Map(members.map(({ index, side0, side1 }) => [index, [...side0, ...side1]]));
  return ({ index }, label) => sides.get(index).includes(label);
}
