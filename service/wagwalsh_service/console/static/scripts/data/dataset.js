// A table's page: train from it, and see how it was read.

import { get } from "../api.js";
import { bytes, counted, instant, listed, whole } from "../format.js";
import { go } from "../router.js";
import { keep } from "../ui/choices.js";
import { infoDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { choiceLabel } from "../ui/labels.js";
import { card, facts, isSerious, leftOutNote, notices, page } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { rewordAll } from "../ui/wording.js";
import { columnsCard, isTried } from "./columns.js";
import { adoptChoices, carryChoices } from "./draft.js";
import { deleteDataset } from "./list.js";
import { trainingCard } from "./training.js";
import { uploader } from "./uploader.js";

const PREVIEW_COLUMNS = 100;
const SOURCE_GONE =
  "That job or model has been deleted, and its choices with it. Check the columns and options.";
const SEPARATORS = {
  ",": "Comma",
  ";": "Semicolon",
  "\t": "Tab",
  "|": "Pipe",
  whitespace: "Whitespace",
};
const FORMATS = {
  delimited: "Delimited text",
  xlsx: "Excel workbook",
  xls: "Excel 97 workbook",
  ods: "OpenDocument spreadsheet",
  parquet: "Parquet",
  json: "JSON",
  jsonl: "JSON Lines",
  arff: "ARFF",
};

/** The address may name a job or model to start `from`, or an option to `read` again with. */
export async function datasetPage({ params: [id], query, signal }) {
  const dataset = await get(`datasets/${id}`, signal);
  const isAdopted = !query.has("from") || (await adopt(dataset, query.get("from"), signal));
  if (query.has("read")) readAgain(dataset, query.get("read"));
  // Both are done now. A reload must not undo what is chosen next.
  for (const name of ["from", "read"]) keep(name, []);
  const warnings = h("div.slot", describe(dataset));
  const columns = columnsCard(dataset, (changed) => {
    Object.assign(dataset, changed);
    fill(warnings, describe(dataset));
    training.update();
  });
  const training = trainingCard(dataset, columns, signal);
  return page(
    {
      title: dataset.name,
      parent: { href: "#/", label: "Data" },
      about: [
        counted(dataset.n_rows, "row"),
        counted(dataset.n_columns, "column"),
        bytes(dataset.size_bytes),
        instant(dataset.created_at),
      ],
      actions: deleteDataset(dataset, { then: () => go("/", { replace: true }) }),
    },
    !isAdopted && notices([{ message: SOURCE_GONE }]),
    training.element,
    readingCard(dataset, warnings),
    columns.element,
    previewCard(dataset),
  );
}

async function optionsOf(id, signal) {
  if (id.startsWith("job_")) {
    const { spec, time_limit_seconds } = await get(`jobs/${encodeURIComponent(id)}`, signal);
    return { ...spec, time_limit_seconds: time_limit_seconds ?? undefined };
  }
  // A retrained model's table may have more columns than its options ever ruled on.
  const { provenance, features } = await get(`models/${encodeURIComponent(id)}`, signal);
  return { ...provenance.options, columns: features };
}

/** Resolves to whether the job or model is still there. */
async function adopt(dataset, id, signal) {
  try {
    adoptChoices(dataset, await optionsOf(id, signal));
    return true;
  } catch (error) {
    if (error.status !== 404) throw error;
    return false;
  }
}

function describe({ id, warnings, columns }) {
  const tried = columns.filter(isTried).map(({ name }) => name);
  const message = leftOutNote(warnings.filter(({ column }) => !tried.includes(column)));
  const serious = rewordAll(warnings.filter(isSerious), { tableId: id });
  return [notices(serious), message && notices([{ message }], "plain")];
}

function readingCard(dataset, warnings) {
  const { reading, options, columns } = dataset;
  const dateOrders = new Set(columns.map(({ date_order }) => date_order).filter(Boolean));
  const again = h(
    "button.small",
    { type: "button", onclick: () => readAgain(dataset) },
    "Read differently",
  );
  const format = reading.workbook ?? reading.format;
  const found = facts([
    ["Format", (FORMATS[format] ?? format) + (reading.gzip ? ", gzipped" : "")],
    reading.zip_member && ["File in the archive", reading.zip_member],
    reading.sheet && ["Sheet", reading.sheet],
    reading.sheets.length > 1 && ["All sheets", reading.sheets.join(", ")],
    reading.encoding && ["Encoding", reading.encoding],
    reading.separator && ["Separator", SEPARATORS[reading.separator] ?? reading.separator],
    ["Decimal mark", reading.decimal === "," ? "Comma" : "Point"],
    dateOrders.size > 0 && ["Date order", [...dateOrders].map(choiceLabel).join(", ")],
    options.missing && ["Cells that mean missing", listed(options.missing)],
    [
      "Column names",
      options.names ? "Given" : reading.header ? "From the file" : "Not in the file",
    ],
    reading.start_line && ["Starts on line", whole(reading.start_line)],
    reading.non_ascii_samples.length && [
      "Check the spelling of",
      reading.non_ascii_samples.join(", "),
    ],
  ]);
  return card({ title: "How it was read", tools: again }, found, warnings);
}

function readAgain(dataset, option) {
  const { element } = uploader({
    prompt: "Set the options, then drop the file here again",
    read: dataset,
    option,
    onRead(table) {
      carryChoices(dataset, table);
      go(`/datasets/${table.id}`);
    },
  });
  infoDialog(
    "Read the file differently",
    h("p.hint", "This makes a new table, and keeps the present one."),
    element,
  );
}

function previewCard({ columns, preview }) {
  const column = ({ name, kind }, at) => ({
    title: name,
    cell: (row) => h("span.cell", { title: row[at] ?? undefined }, row[at]),
    look: kind === "numeric" ? "number tight" : "tight",
  });
  const cut = columns.length > PREVIEW_COLUMNS ? `, in the first ${PREVIEW_COLUMNS} columns` : "";
  return card(
    { title: "First rows", hint: `Cells as they were written${cut}.` },
    table("First rows", columns.slice(0, PREVIEW_COLUMNS).map(column), preview),
  );
}
