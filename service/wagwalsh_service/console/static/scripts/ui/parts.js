// The pieces that pages are made of.

import { listed, percent } from "../format.js";
import { h, newId, withCode } from "./dom.js";
import { reword } from "./wording.js";

const SHORTEST_TOAST = 5000;
const TOAST_TIME_PER_LETTER = 80;
const SHOWN_WARNINGS = 5;

export function page({ title, parent, about, actions }, ...body) {
  const heading = h(
    "div.page-title",
    parent && h("a.parent", { href: parent.href }, parent.label),
    h("h1", { tabIndex: -1 }, title),
    about &&
      h(
        "p.about",
        [about]
          .flat()
          .filter(Boolean)
          .map((part) => h("span", part)),
      ),
  );
  return h("div.stack", h("header.page-head", heading, actions && h("div.actions", actions)), body);
}

export function card({ title, hint, tools }, ...body) {
  const id = newId();
  const head = h("div.card-head", h("h2", { id }, title), tools && h("div.actions", tools));
  return h("section.card", { "aria-labelledby": id }, head, hint && h("p.hint", hint), body);
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const aliasLink = (name) => h("a.badge.accent", { href: `#/aliases/${name}` }, name);

export function notices(warnings, tone = "warning") {
  if (!warnings.length) return null;
  const item = ({ message }) => h("li", withCode(reword(message)));
  const list = (some) => h(`ul.notices.${tone}`, { "aria-label": "Warnings" }, some.map(item));
  if (warnings.length <= SHOWN_WARNINGS + 1) return list(warnings);
  const rest = warnings.slice(SHOWN_WARNINGS);
  return [
    list(warnings.slice(0, SHOWN_WARNINGS)),
    disclosure(`${rest.length} more warnings`, list(rest)),
  ];
}

/** A column that training leaves out is routine, and must not drown the other warnings. */
export const isSerious = ({ code }) => code !== "column_left_out";

/** Labels show a clear fall from the held-out figures. */
export const isFall = ({ code }) => code === "worse_than_training";

export function leftOutNote(warnings, reasons = "identifiers or constants") {
  const names = warnings.filter((warning) => !isSerious(warning)).map(({ column }) => column);
  return names.length ? `Left out as ${reasons}: ${listed(names)}.` : null;
}

/** Pairs of a name and a value. Pairs that a condition turned off are left out. */
export function facts(pairs, look = "facts") {
  const entry = ([name, value]) => h("div", h("dt", name), h("dd", value));
  return h(`dl.${look}`, pairs.filter(Boolean).map(entry));
}

/** Labelled bars, each `share` from 0 to 1. */
export function shares(entries) {
  const bar = ({ label, share, text = percent(share), muted }) =>
    h(
      "li",
      h("span.share-label", { title: label }, label),
      h(
        "span.track",
        h(muted ? "span.muted-fill" : "span", { style: { width: `${100 * share}%` } }),
      ),
      h("span.share-value", text),
    );
  return h("ul.shares", entries.map(bar));
}

export const disclosure = (summary, ...body) =>
  h("details", h("summary", summary), h("div.stack", body));

export function toast(message) {
  const note = h("div.toast", message);
  document.getElementById("toasts").replaceChildren(note);
  setTimeout(
    () => note.remove(),
    Math.max(SHORTEST_TOAST, TOAST_TIME_PER_LETTER * note.textContent.length),
  );
}
