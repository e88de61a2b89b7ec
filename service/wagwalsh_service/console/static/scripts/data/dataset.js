// A table's page: train from it, and see how it was read.

import { get } from "../api.js";
import { bytes, counted, moment, whole } from "../format.js";
import { go } from "../router.js";
import { infoDialog } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { card, facts, isSerious, leftOutNote, notices, page } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { columnsCard } from "./columns.js";
import { deleteDataset } from "./list.js";
import { trainingCard } from "./training.js";
import { fileOf, uploader } from "./uploader.js";

const PREVIEW_COLUMNS = 100;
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

export async function datasetPage({ params: [id], signal }) {
  const dataset = await get(`datasets/${id}`, signal);
  const warnings = h("div.slot", describe(dataset));
  const columns = columnsCard(dataset, (changed) => {
    Object.assign(dataset, changed);
    fill(warnings, describe(dataset));
    training.update();
  });
  const training = trainingCard(dataset, columns);
  return page(
    {
      title: dataset.name,
      parent: { href: "#/", label: "Data" },
      about: [
        counted(dataset.n_rows, "row"),
        counted(dataset.n_columns, "column"),
        bytes(dataset.size_bytes),
        moment(dataset.created_at),
      ],
      actions: deleteDataset(dataset, { then: () => go("/", { replace: true }) }),
    },
    training.element,
    readingCard(dataset, warnings),
    columns.element,
    previewCard(dataset),
  );
}

function describe({ warnings, columns }) {
  // Training tries the words of free text, so that is not left out yet.
  const texts = columns.filter(({ left_out }) => left_out === "free_text").map(({ name }) => name);
  const message = leftOutNote(warnings.filter(({ column }) => !texts.includes(column)));
  return [notices(warnings.filter(isSerious)), message && notices([{ message }], "plain")];
}

function readingCard(dataset, warnings) {
  const { reading } = dataset;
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
    ["Column names", reading.header ? "From the file" : "Not in the file"],
    reading.start_line && ["Starts on line", whole(reading.start_line)],
    reading.non_ascii_samples.length && [
      "Check the spelling of",
      reading.non_ascii_samples.join(", "),
    ],
  ]);
  return card({ title: "How it was read", tools: again }, found, warnings);
}

function readAgain(dataset) {
  const file = fileOf(dataset);
  const { element } = uploader({
    prompt: file ? "Or drop another file" : "Set the options, then drop the file here again",
    again: true,
    file,
    onRead: ({ id }) => go(`/datasets/${id}`),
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
