// Tables: of records, of shaded figures, and of the API's paged lists.

import { get } from "../api.js";
import { longest, whole } from "../format.js";
import { fill, h } from "./dom.js";

const PAGE_SIZE = 25;
const ROWS_AT_ONCE = 100;

/** A box that scrolls sideways, which the keyboard must be able to reach. */
const scroller = (label, content) =>
  h("div.scroller", { role: "group", tabIndex: 0, "aria-label": label }, content);

/**
 * Each column is `{ title, cell(row), look }`. The looks are `number`, `tight`, `controls`, and
 * `minor`, which a narrow screen leaves out. Long tables grow on request.
 */
export function table(label, columns, rows) {
  const body = h("tbody");
  const more = h("button.small", { type: "button", onclick: grow });
  const heading = ({ title, look }) => h("th", { scope: "col", className: look }, title);
  const line = (row) =>
    h(
      "tr",
      columns.map(({ title, cell, look }) => {
        // A layout that has no headings puts the title before the figure.
        const name = typeof title === "string" ? title : undefined;
        return h("td", { className: look, "data-title": name }, cell(row));
      }),
    );
  function grow() {
    body.append(...rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(line));
    more.hidden = body.rows.length === rows.length;
    fill(more, `Show more (${whole(rows.length - body.rows.length)} left)`);
  }
  grow();
  const head = h("thead", h("tr", columns.map(heading)));
  return h("div.table", scroller(label, h("table", { "aria-label": label }, head, body)), more);
}

/** A table of ready-made cells. The first column names the row, and the others hold figures. */
export function figures(label, titles, rows) {
  const column = (title, at) => ({
    title,
    cell: (row) => row[at],
    look: at ? "number" : undefined,
  });
  return table(label, titles.map(column), rows);
}

export const unseen = (text) => h("span.unseen", text);

/** `cell(row, column)` gives `{ text, strength, tone, title }`, with a strength from 0 to 1. */
export function heatTable({ label, rows, columns, rowsTitle, columnsTitle, cell }) {
  const shaded = ({ text, strength, tone = "first", title }) =>
    h(`td.${tone}`, { title, style: { "--strength": strength } }, text);
  const heading = (scope) => (name) => h("th", { scope, title: name }, name);
  const cells = rows.map((_, i) => columns.map((_, j) => cell(i, j)));
  const style = {
    "--columns": columns.length,
    "--row-letters": longest(rows),
    // A long heading wraps, and does not shrink.
    "--column-letters": Math.min(longest(columns), 4),
    "--digits": longest(cells.flat().map(({ text }) => text)),
  };
  const grid = h(
    columns.length > 8 ? "table.heat.dense" : "table.heat",
    { "aria-label": label, style },
    h("thead", h("tr", h("td"), columns.map(heading("col")))),
    h(
      "tbody",
      rows.map((name, i) => h("tr", heading("row")(name), cells[i].map(shaded))),
    ),
  );
  return h(
    "div.heat-frame",
    h("span.across", columnsTitle),
    h("span.down", rowsTitle),
    scroller(label, grid),
  );
}

/** The page of a collection that the address asks for, or the first if that one is past the end. */
export async function fetchPage(collection, query, signal) {
  const path = `${collection}${collection.includes("?") ? "&" : "?"}`;
  const fetchFrom = (offset) => get(`${path}limit=${PAGE_SIZE}&offset=${offset}`, signal);
  const listing = await fetchFrom(Math.max(0, parseInt(query.get("offset"), 10) || 0));
  return listing.items.length || !listing.total ? listing : fetchFrom(0);
}

export function pager(path, { items, total, limit, offset }) {
  if (total <= limit) return null;
  const link = (label, to) =>
    h("a.button.small", { href: `#${path}?offset=${to}`, "data-focus": label }, label);
  return h(
    "nav.actions.end",
    { "aria-label": "Pages" },
    h("span.note", `${whole(offset + 1)} to ${whole(offset + items.length)} of ${whole(total)}`),
    offset > 0 && link("Newer", Math.max(0, offset - limit)),
    offset + limit < total && link("Older", offset + limit),
  );
}
