// The server's messages, with the page's labels for options, and links for ids and aliases.

import { quoted, shortId } from "../format.js";
import { linkWith } from "./choices.js";
import { h } from "./dom.js";
import { knownLabel, needsReading } from "./labels.js";

export const ID = /\b(?:ds|mdl|job)_[0-9a-f]{24}\b/;
const NOUN = /\b(?:[Tt]he )?(?:[Mm]odel|[Dd]ataset|[Jj]ob) /;
const ALIAS = /(?<=(?<!no |or )\b[Aa]lias (?:'[\w.-]+', )*)'[\w.-]+'/;
const OPTION = /`\w+`/g;
const API_ADVICE = / `GET [\w/?=]+` lists them( all)?\./;
// An id goes with the noun and the quotation marks that a message puts round it.
const JARGON = new RegExp(`((?:${NOUN.source})?'?${ID.source}'?|${ALIAS.source}|${OPTION.source})`);
const PLACES = { ds: ["datasets", "table"], mdl: ["models", "model"], job: ["jobs", "job"] };

/** A link to a table, model or job. Without a `name`, its noun and its id stand for it. */
export function idLink(id, name) {
  const [path, noun] = PLACES[id.split("_")[0]];
  return h("a", { href: `#/${path}/${id}` }, name ?? `${noun} ${shortId(id)}`);
}

/** The names that a message puts in backticks. */
export const optionsIn = (message) => (message.match(OPTION) ?? []).map((it) => it.slice(1, -1));

/**
 * `labels` are the page's own, by option. With a `tableId`, a reading option is a link that reads
 * that table differently. `linkTo(id)` can give a link its name. A message that is no longer plain
 * text has been reworded already.
 */
export function reword(message, { labels = {}, tableId, linkTo = idLink } = {}) {
  if (typeof message !== "string") return message;
  function translate(term) {
    if (ID.test(term)) return linkTo(term.match(ID)[0]);
    const name = term.slice(1, -1);
    if (term.startsWith("'")) return h("a", { href: `#/aliases/${name}` }, quoted(name));
    const label = Object.hasOwn(labels, name) ? labels[name] : knownLabel(name);
    if (!label) return term;
    if (!tableId || !needsReading(name)) return quoted(label);
    return h("a", { href: linkWith(`/datasets/${tableId}`, { read: name }) }, quoted(label));
  }
  const parts = message.replace(API_ADVICE, "").split(JARGON);
  return parts.map((part, at) => (at % 2 ? translate(part) : part));
}

export const rewordAll = (warnings, options) =>
  warnings.map((warning) => ({ ...warning, message: reword(warning.message, options) }));
