// The first page: add a table, or open one that is stored.

import { call } from "../api.js";
import { describeTable } from "../catalog.js";
import { bytes, instant, quoted, whole } from "../format.js";
import { go } from "../router.js";
import { deleteButton } from "../ui/deleting.js";
import { h } from "../ui/dom.js";
import { card, page } from "../ui/parts.js";
import { actionButton, errorSlot } from "../ui/states.js";
import { fetchPage, pager, table, unseen } from "../ui/table.js";
import { uploader } from "./uploader.js";

const SAMPLES = [
  ["breast_cancer", "Breast cancer", "569 tumours, 2 classes"],
  ["wine", "Wine", "178 wines, 3 classes"],
  ["iris", "Iris", "150 flowers, 3 classes"],
];

export const deleteDataset = (dataset, options) =>
  deleteButton({
    path: `datasets/${dataset.id}`,
    what: quoted(dataset.name),
    which: describeTable(dataset),
    consequence: "The table is removed. Models that were trained on it stay.",
    ...options,
  });

const COLUMNS = [
  {
    title: "File",
    cell: (row) => [
      h("a.name", { href: `#/datasets/${row.id}` }, row.name),
      h("div.note.when-narrow", describeTable(row)),
    ],
  },
  { title: "Rows", cell: (row) => whole(row.n_rows), look: "number minor" },
  { title: "Columns", cell: (row) => whole(row.n_columns), look: "number minor" },
  { title: "Size", cell: (row) => bytes(row.size_bytes), look: "number minor" },
  { title: "Uploaded", cell: (row) => instant(row.created_at), look: "number minor" },
  {
    title: unseen("Actions"),
    cell: (row) => deleteDataset(row, { inRow: true }),
    look: "controls",
  },
];

export async function datasetsPage({ query, signal }) {
  const listing = await fetchPage("datasets", query, signal);
  const { element, take } = uploader({
    prompt: "Drop a table here",
    onRead: ({ id }) => go(`/datasets/${id}`),
  });
  return page(
    {
      title: "Data",
      about: "Start from a table with one row for each case, and a column to predict.",
    },
    h("div.split", card({ title: "Add a table" }, element), samples(take)),
    card(
      { title: "Your tables", tools: listing.total > 1 ? h("span.note", "Newest first") : null },
      listing.total
        ? [table("Tables", COLUMNS, listing.items), pager("/", listing)]
        : h("p.hint", "No tables yet. Drop a file above, or pick a sample."),
    ),
  );
}

function samples(take) {
  const errors = errorSlot();
  const button = ([name, title, about]) =>
    actionButton("button.option", [h("strong", title), h("span.note", about)], errors, async () => {
      take(new File([await call("GET", `samples/${name}`, { asBlob: true })], `${name}.csv`));
    });
  return card({ title: "Or pick a sample" }, h("div.options", SAMPLES.map(button)), errors);
}
