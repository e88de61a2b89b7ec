// The stored tables and models, so that a page can say a name where the API gives an id.

import { MAX_PAGE_SIZE, newest } from "./api.js";
import { algorithmOf, brief, counted, dotted, instant, percent, shortId } from "./format.js";
import { h } from "./ui/dom.js";
import { idLink } from "./ui/wording.js";

export const modelName = ({ id, target }) => `${target} (${shortId(id)})`;

/** What tells a model from others of its target. */
export const describeModel = ({ decision: { threshold }, ...model }) =>
  dotted(
    algorithmOf(model),
    `${percent(model.metrics.accuracy)} held out`,
    threshold !== null && `threshold ${brief(threshold)}`,
    instant(model.created_at),
  );

/** What tells a table from others of its name. */
export const describeTable = ({ n_rows, n_columns, created_at }) =>
  dotted(counted(n_rows, "row"), counted(n_columns, "column"), instant(created_at));

export async function loadCatalog(signal) {
  const byId = async (collection) =>
    new Map((await newest(collection, signal)).map((item) => [item.id, item]));
  const [tables, models] = await Promise.all([byId("datasets"), byId("models")]);

  const linkAmong = (stored, nameOf) => (id) => {
    if (stored.has(id)) return idLink(id, nameOf(stored.get(id)));
    const link = idLink(id);
    return stored.size < MAX_PAGE_SIZE ? h("span", `${link.textContent} (deleted)`) : link;
  };
  const tableLink = linkAmong(tables, ({ name }) => name);
  const modelLink = linkAmong(models, modelName);

  return {
    tables,
    models,
    tableLink,
    modelLink,
    linkTo: (id) => ({ ds: tableLink, mdl: modelLink, job: idLink })[id.split("_")[0]](id),
    modelCell: (id) => [
      modelLink(id),
      models.has(id) && h("div.note", describeModel(models.get(id))),
    ],
    /** A link to a job, by the name of the table that it read. */
    jobLink: ({ id, dataset_id }) => idLink(id, tables.get(dataset_id)?.name ?? "A deleted table"),
  };
}
