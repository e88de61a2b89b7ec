// The console's addresses, and its start.

import { aliasPage } from "./aliases/alias.js";
import { aliasesPage } from "./aliases/list.js";
import { datasetPage } from "./data/dataset.js";
import { datasetsPage } from "./data/list.js";
import { jobPage } from "./jobs/job.js";
import { jobsPage } from "./jobs/list.js";
import { installKeyButton } from "./key.js";
import { comparePage } from "./models/compare.js";
import { modelsPage } from "./models/list.js";
import { modelPage } from "./models/model.js";
import { startRouter } from "./router.js";

const ROUTES = [
  { pattern: /^\/$/, section: "data", page: datasetsPage },
  { pattern: /^\/datasets\/([\w-]+)$/, section: "data", page: datasetPage },
  { pattern: /^\/jobs$/, section: "jobs", page: jobsPage },
  { pattern: /^\/jobs\/([\w-]+)$/, section: "jobs", page: jobPage },
  { pattern: /^\/models$/, section: "models", page: modelsPage },
  { pattern: /^\/models\/(\w[\w.-]*)(?:\/(\w+))?$/, section: "models", page: modelPage },
  { pattern: /^\/compare$/, section: "models", page: comparePage },
  { pattern: /^\/aliases$/, section: "aliases", page: aliasesPage },
  { pattern: /^\/aliases\/(\w[\w.-]*)(?:\/(\w+))?$/, section: "aliases", page: aliasPage },
];

// A file dropped beside a drop zone would otherwise replace the console in this tab.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
document.getElementById("skip").onclick = () => document.getElementById("page").focus();
installKeyButton(document.getElementById("forget-key"));
startRouter(ROUTES);
