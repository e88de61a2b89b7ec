// Shows the page that the address's fragment names. Fragments work under any path prefix.

import { h } from "./ui/dom.js";
import { empty, failure, loading } from "./ui/states.js";

const SPINNER_DELAY = 250;
const NOUNS = { data: "table", jobs: "job", models: "model", aliases: "alias" };

const main = document.getElementById("page");
let routes = [];
let visit = null;

export function startRouter(table) {
  routes = table;
  addEventListener("hashchange", () => show());
  show();
}

export function go(path, { replace = false } = {}) {
  if (replace) location.replace(`#${path}`);
  else location.hash = path;
}

export const refresh = () => show({ inPlace: true });

/** Aborted once the user has left the present page. A late reply must not move them then. */
export const currentVisit = () => visit.signal;

async function show({ inPlace = false } = {}) {
  const isFirst = visit === null;
  visit?.abort();
  visit = new AbortController();
  const { signal } = visit;
  const focusKey = document.activeElement?.dataset.focus;
  const [path, search] = (location.hash.slice(1) || "/").split("?");
  const route = routes.find(({ pattern }) => pattern.test(path));
  for (const dialog of document.querySelectorAll("dialog:not([data-lasting])")) dialog.close();
  for (const link of document.querySelectorAll("[data-section]")) {
    link.ariaCurrent = link.dataset.section === route?.section ? "page" : null;
  }

  main.ariaBusy = "true";
  const spinner = setTimeout(() => {
    if (!signal.aborted) main.replaceChildren(loading());
  }, SPINNER_DELAY);
  const content = await build(route, path, new URLSearchParams(search), signal);
  clearTimeout(spinner);
  if (signal.aborted) return;

  main.replaceChildren(content);
  main.ariaBusy = "false";
  const heading = main.querySelector("h1");
  document.title = `${heading.textContent} · wagwalsh`;
  if (isFirst) return;
  if (!inPlace) scrollTo(0, 0);
  const kept = focusKey && main.querySelector(`[data-focus="${CSS.escape(focusKey)}"]`);
  (kept || heading).focus({ preventScroll: true });
}

async function build(route, path, query, signal) {
  const home = h("a.button", { href: "#/" }, "Go to your data");
  if (!route) return deadEnd("No such page", empty("Nothing lives at this address", "", home));
  try {
    return await route.page({ params: path.match(route.pattern).slice(1), query, signal });
  } catch (error) {
    if (error.status !== 404) return deadEnd("This page did not load", failure(error, refresh));
    const list = route.section === "data" ? "#/" : `#/${route.section}`;
    const back = h("a.button", { href: list }, "Back to the list");
    const noun = NOUNS[route.section];
    return deadEnd("Not found", empty(`No such ${noun}`, "It may have been deleted.", back));
  }
}

const deadEnd = (title, body) => h("div.stack", h("h1", { tabIndex: -1 }, title), body);
