// Each column's profile, its kind, and whether training uses it.

import { call } from "../api.js";
import { counted, listed, percent, quoted, range, shortened, whole } from "../format.js";
import { fill, h } from "../ui/dom.js";
import { checkbox, select } from "../ui/forms.js";
import { choiceLabel } from "../ui/labels.js";
import { badge, card, toast } from "../ui/parts.js";
import { clearRefusal, refusalsBeside } from "../ui/refusals.js";
import { actionButton, errorSlot } from "../ui/states.js";
import { table } from "../ui/table.js";
import { choicesOf, saveChoices } from "./draft.js";

const KINDS = [
  ["numeric", "Number"],
  ["categorical", "Category"],
  ["date", "Date"],
  ["text", "Text or list"],
  ["id", "Identifier"],
];
const USELESS = { constant: "Constant", empty: "Empty" };
const FORMS = {
  time: "Clock times or durations",
  bounded: "With bounds",
  choices: "Several choices",
  numbers: "Lists of numbers",
};
const SHOWN_VALUES = 4;

const isConstantDate = ({ kind, left_out }) => kind === "date" && left_out === "constant";
/** Whether training decides on the column, so that it is not left out yet. */
export const isTried = (column) => column.left_out === "free_text" || isConstantDate(column);
const isUseless = (column) => Object.hasOwn(USELESS, column.left_out) && !isTried(column);
const isUsedByDefault = (column) => !column.left_out || isTried(column);

/** `onChange(dataset)` must update `dataset` in place after a kind is corrected. */
export function columnsCard(dataset, onChange) {
  const earlier = choicesOf(dataset);
  const ticks = new Map(earlier.ticks);
  const wantedKinds = new Map(earlier.kinds);
  const appliers = new Map();
  const summary = h("p.note");
  const painters = [paintSummary];
  let roles = new Map();

  const isOffered = (column) => !roles.has(column.name) && !isUseless(column);
  const isUsed = (column) =>
    isOffered(column) && (ticks.get(column.name) ?? isUsedByDefault(column));
  const wantedKind = ({ name, kind }) => wantedKinds.get(name) ?? kind;
  const isPending = (column) => wantedKind(column) !== column.kind;
  const isUnticked = (column) => isOffered(column) && isUsedByDefault(column) && !isUsed(column);
  const names = (test) => dataset.columns.filter(test).map(({ name }) => name);
  // Only a list of all inputs can add an identifier, and a job uses every column that it lists.
  const needsList = () => dataset.columns.some((one) => isUsed(one) && !isUsedByDefault(one));

  /** A cell that follows its column's profile, so that a change never rebuilds the controls. */
  const live = (paint) => (at) => {
    const cell = h("span");
    const painter = () => fill(cell, paint(dataset.columns[at]));
    painters.push(painter);
    return painter();
  };
  const repaint = () => painters.forEach((painter) => painter());

  function changed() {
    saveChoices(dataset, { ticks: [...ticks], kinds: [...wantedKinds] });
    repaint();
  }

  function paintSummary() {
    const [unticked, pending] = [names(isUnticked), names(isPending)];
    fill(
      summary,
      `The model may use ${counted(names(isUsed).length, "column")}`,
      unticked.length > 0 ? `, without ${listed(unticked)}.` : ".",
      pending.length > 0 && ` Train first changes the kind of ${listed(pending)}.`,
    );
  }

  async function applyKind(name) {
    const body = { kinds: { [name]: wantedKinds.get(name) } };
    onChange(await call("PATCH", `datasets/${dataset.id}`, { body }));
    wantedKinds.delete(name);
    changed();
    return true;
  }

  function useCell(at) {
    const { name } = dataset.columns[at];
    const box = checkbox({ "aria-label": `Use ${name}` });
    box.onchange = () => {
      ticks.set(name, box.checked);
      changed();
    };
    const painter = () => {
      box.checked = isUsed(dataset.columns[at]);
      box.disabled = !isOffered(dataset.columns[at]);
    };
    painters.push(painter);
    painter();
    return box;
  }

  // A separate button, because the arrow keys change a select at every step.
  function kindCell(at) {
    const { name } = dataset.columns[at];
    const errors = errorSlot();
    const kinds = select(KINDS, { className: "small", "aria-label": `Kind of ${name}` });
    const run = refusalsBeside({ controls: { kinds }, errors, tableId: dataset.id });
    appliers.set(name, () => run(() => applyKind(name)));
    const apply = actionButton("button.primary.small", "Apply", errors, async () => {
      if (!(await appliers.get(name)())) return;
      kinds.focus();
      toast(`Changed the kind of ${quoted(name)}.`);
    });
    kinds.onchange = () => {
      if (kinds.value === dataset.columns[at].kind) wantedKinds.delete(name);
      else wantedKinds.set(name, kinds.value);
      fill(errors);
      clearRefusal();
      changed();
    };
    const painter = () => {
      kinds.value = wantedKind(dataset.columns[at]);
      apply.hidden = !isPending(dataset.columns[at]);
    };
    painters.push(painter);
    painter();
    return [h("div.actions.unbroken", kinds, apply), live(formNote)(at), errors];
  }

  function nameCell(column) {
    const role = roles.has(column.name)
      ? badge(roles.get(column.name), "accent")
      : !isUsed(column) && badge(USELESS[column.left_out] ?? "Left out");
    const condition = isConstantDate(column)
      ? "If other dates count from it"
      : isTried(column) && !needsList() && "If its words help";
    return [h("span.name", column.name), " ", role || (condition && badge(condition))];
  }

  const missingCell = ({ n_missing }) =>
    n_missing
      ? [whole(n_missing), " ", h("span.note", `(${percent(n_missing / dataset.n_rows)})`)]
      : h("span.note", "0");

  const columns = [
    { title: "Use", cell: useCell, look: "tick" },
    { title: "Column", cell: live(nameCell) },
    { title: "Kind", cell: kindCell },
    { title: "Missing", cell: live(missingCell), look: "number" },
    { title: "Distinct", cell: live((column) => whole(column.n_distinct)), look: "number" },
    { title: "Values", cell: live(valuesCell), look: "wide" },
  ];
  return {
    element: card(
      {
        title: "Columns",
        hint: "Correct a kind that was misjudged, and untick what the model should not see.",
      },
      h("div.column-list", table("Columns", columns, [...dataset.columns.keys()])),
    ),

    /** The choices in a line, for the Train button, which is far above them. */
    summary,

    /** Resolves to whether every kind that was chosen is now the column's own. */
    async applyKinds() {
      for (const name of names(isPending)) {
        // A row that is still behind "Show more" has no place for a refusal.
        if (!(await (appliers.get(name) ?? applyKind)(name))) return false;
      }
      return true;
    },

    /** Names the columns that are not inputs, such as the target. */
    setRoles(next) {
      roles = next;
      repaint();
    },

    /** The job's `columns` or its `drop`. */
    chosen() {
      return needsList() ? { columns: names(isUsed) } : { drop: names(isUnticked) };
    },
  };
}

/** JSON objects put keys that look like whole numbers first, so the order is made here. */
export const commonestFirst = (counts) => Object.entries(counts).sort((a, b) => b[1] - a[1]);

function formNote({ form, date_order }) {
  const text = FORMS[form] ?? (date_order && choiceLabel(date_order));
  return text && h("span.note", text);
}

function valuesCell({ kind, minimum, maximum, value_counts, samples }) {
  const sampled = samples
    .slice(0, SHOWN_VALUES)
    .map((text) => shortened(text, 18))
    .join(" · ");
  if (minimum !== null) return [range(minimum, maximum), " ", h("span.note", `such as ${sampled}`)];
  if (kind !== "categorical" || !value_counts) return h("span.note", sampled);
  const counts = commonestFirst(value_counts);
  const chip = ([value, count]) =>
    h("span.chip", { title: value }, shortened(value, 24), h("span.note", whole(count)));
  const rest = counts.length - SHOWN_VALUES;
  return h(
    "span.chips",
    counts.slice(0, SHOWN_VALUES).map(chip),
    rest > 0 && h("span.note", `and ${rest} more`),
  );
}
