// The stored tables and models, so that a page can say a name where the API gives an id.

import { MAX_PAGE_SIZE, newest } from "./api.js";
import {
  algorithmOf,
  brief,
  counted,
  moment,
  percent,
  quoted,
  shortId,
  withoutApiAdvice,
} from "./format.js";
import { h } from "./ui/dom.js";

// An id, with the noun and the quotation marks that a message puts round it, or an option's name.
const JARGON = /((?:\b(?:[Tt]he )?(?:[Mm]odel|[Dd]ataset) )?'?\b(?:mdl|ds)_[0-9a-f]{24}\b'?|`\w+`)/;

export const modelName = ({ id, target }) => `${target} (${shortId(id)})`;

/** What tells a model from others of its target. */
export const describeModel = ({ decision: { threshold }, ...model }) =>
  [
    algorithmOf(model),
    `${percent(model.metrics.accuracy)} held out`,
    threshold !== null && `threshold ${brief(threshold)}`,
    moment(model.created_at),
  ]
    .filter(Boolean)
    .join(" · ");

export const describeTable = ({ n_rows, created_at }) =>
  `${counted(n_rows, "row")} · ${moment(created_at)}`;

export async function loadCatalog(signal) {
  const byId = async (collection) =>
    new Map((await newest(collection, signal)).map((item) => [item.id, item]));
  const [tables, models] = await Promise.all([byId("datasets"), byId("models")]);

  const linkTo = (stored, path, noun, nameOf) => (id) => {
    const href = `#/${path}/${id}`;
    if (stored.has(id)) return h("a", { href }, nameOf(stored.get(id)));
    return stored.size < MAX_PAGE_SIZE
      ? h("span", `${noun} ${shortId(id)} (deleted)`)
      : h("a", { href }, `${noun} ${shortId(id)}`);
  };
  const tableLink = linkTo(tables, "datasets", "table", ({ name }) => name);
  const modelLink = linkTo(models, "models", "model", modelName);

  /** A message of the server's, with links for ids, and the page's `labels` for options. */
  function reword(message, labels = {}) {
    function translate(term) {
      const [id] = term.match(/(mdl|ds)_[0-9a-f]{24}/) ?? [];
      if (id) return id.startsWith("ds") ? tableLink(id) : modelLink(id);
      const name = term.slice(1, -1);
      return Object.hasOwn(labels, name) ? quoted(labels[name]) : term;
    }
    const parts = withoutApiAdvice(message).split(JARGON);
    return parts.map((part, at) => (at % 2 ? translate(part) : part));
  }

  return {
    tables,
    models,
    tableLink,
    modelLink,
    reword,
    rewordAll: (warnings, labels) =>
      warnings.map((warning) => ({ ...warning, message: reword(warning.message, labels) })),
    modelCell: (id) => [
      modelLink(id),
      models.has(id) && h("div.note", describeModel(models.get(id))),
    ],
  };
}
