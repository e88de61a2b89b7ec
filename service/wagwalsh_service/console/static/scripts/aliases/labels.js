// The tab that records an alias's answers, and joins late labels to them.

import { call } from "../api.js";
import { offerColumns, tablePicker } from "../data/picker.js";
import { brief, counted, moment, percent, quoted, whole } from "../format.js";
import { refresh } from "../router.js";
import { keep, remember } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { field, numberInput, select, textInput } from "../ui/forms.js";
import { OPTIONS, optionLabel } from "../ui/labels.js";
import { controlsOf, elementsOf, optionField, valuesOf } from "../ui/options.js";
import { badge, card, disclosure, toast } from "../ui/parts.js";
import { requestForm } from "../ui/refusals.js";
import { actionButton, errorSlot } from "../ui/states.js";
import { table } from "../ui/table.js";
import { finishedJobs } from "./health.js";

const DEFAULT_DAYS = 90;
const MAX_DAYS = 3650;

export async function labelsTab({ alias, model, catalog }, signal) {
  const [joining, jobs] = await Promise.all([
    joinCard(alias, model, catalog, signal),
    finishedJobs(alias, "outcomes", signal),
  ]);
  return [
    recordingCard(alias, catalog, signal),
    joining,
    jobs.length > 0 && pastCard(jobs, catalog),
  ];
}

function recordingCard({ name, record }, catalog, signal) {
  const { recorded: id_column, days } = remember({
    recorded: textInput({ required: true, pattern: ".*\\S.*", value: record?.id_column }),
    days: numberInput({
      required: true,
      min: 0,
      max: MAX_DAYS,
      step: "any",
      value: record?.days ?? DEFAULT_DAYS,
    }),
  });
  async function save(setting) {
    await call("PUT", `aliases/${name}`, { body: { record: setting } });
    toast(
      setting ? `${quoted(name)} records its answers.` : `${quoted(name)} has stopped recording.`,
    );
    if (signal.aborted) return;
    for (const saved of ["recorded", "days"]) keep(saved, []);
    refresh();
  }
  const errors = errorSlot();
  const hint = record
    ? `Each row and its answer is kept for ${brief(record.days)} days. A shorter time applies to what is already kept.`
    : "Turn it on to keep each row that is sent to this name, with all its columns and its answer.";
  return card(
    { title: "Recording", hint, tools: badge(...(record ? ["On", "good"] : ["Off"])) },
    requestForm(
      {
        action: record ? "Save" : "Turn on",
        others: record && actionButton("button", "Turn off", errors, () => save(null)),
        controls: { id_column, days },
        catalog,
        submit: () => save({ id_column: id_column.value.trim(), days: days.valueAsNumber }),
      },
      h(
        "div.fields",
        field(
          "Id column",
          id_column,
          "Callers send it with each row, such as a customer’s number.",
        ),
        field("Days to keep", days),
      ),
    ),
    errors,
  );
}

async function joinCard({ name, record }, model, catalog, signal) {
  const picker = tablePicker("Table of labels", catalog);
  const columns = {
    id_column: select([["", record ? `As recorded: ${record.id_column}` : "As recorded"]]),
    label_column: select([["", `${model.target}, or the only other`]]),
  };
  const dates = { since: h("input", { type: "date" }), until: h("input", { type: "date" }) };
  const others = [
    [
      "repeats",
      { names: { last: "Its last answer", first: "Its first answer", all: "Every answer" } },
    ],
    ["period", { unset: "To suit the span" }],
  ].map(([key, words]) => optionField(key, OPTIONS.outcomes[key], words));
  const plain = { dataset_id: picker.control, ...columns, ...dates };
  const controls = remember({ ...plain, ...controlsOf(others) });
  await offerColumns(picker.control, columns, signal);

  function submit() {
    const given = Object.entries(plain).map(([key, { value }]) => [key, value || undefined]);
    const body = { ...Object.fromEntries(given), ...valuesOf(others) };
    return picker.startJob(`aliases/${name}/outcomes`, body, signal);
  }
  const fieldsOf = (some) =>
    Object.entries(some).map(([key, control]) => field(optionLabel(key), control));
  const more = disclosure(
    "Which answers",
    h(
      "p.hint",
      "If the same ids are scored each month, give the dates (UTC) that these labels are about.",
    ),
    h("div.fields", fieldsOf(dates), elementsOf(others)),
  );
  more.open = [...more.querySelectorAll("input, select")].some(({ value }) => value);
  return card(
    {
      title: "Add late labels",
      hint: "A table of ids and what really happened. It is joined to the answers that were recorded.",
    },
    requestForm(
      { action: "Join the labels", controls, catalog, otherwise: picker.control, submit },
      picker.element,
      h("div.fields.spread", fieldsOf(columns)),
      more,
    ),
  );
}

function pastCard(jobs, catalog) {
  const about = (job) => [
    h("span.name", catalog.jobLink(job)),
    h("div.note", moment(job.created_at)),
  ];
  const matched = ({ result }) =>
    `${whole(result.n_matched)} of ${counted(result.n_answers, "answer")}`;
  const columns = [
    { title: "Labels", cell: about },
    { title: "Matched", cell: matched, look: "number minor" },
    { title: "Accuracy", cell: ({ result }) => percent(result.metrics?.accuracy), look: "number" },
  ];
  const title = "Latest outcomes";
  return card({ title }, table(title, columns, jobs));
}
