// A page's tabs. Each has an address of its own.

import { h } from "./dom.js";
import { deferred } from "./states.js";

/** Each tab is `{ slug, label, build }`. The one that `slug` names is built from `inputs`. */
export function tabbed(name, path, tabs, slug, ...inputs) {
  const current = tabs.find((tab) => tab.slug === slug) ?? tabs[0];
  const link = (tab) =>
    h(
      "a",
      {
        href: `#${path}/${tab.slug}`,
        ariaCurrent: tab === current ? "page" : null,
        "data-focus": tab.slug,
      },
      tab.label,
    );
  return [
    h("nav.tabs", { "aria-label": name }, tabs.map(link)),
    deferred(async () => h("div.stack", await current.build(...inputs))),
  ];
}
