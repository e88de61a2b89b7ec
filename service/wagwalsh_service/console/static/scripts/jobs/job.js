// One job: its progress while it runs, then what came of it.

import { MAX_PAGE_SIZE, call, get } from "../api.js";
import { loadCatalog } from "../catalog.js";
import { ALGORITHMS, duration, instant } from "../format.js";
import { go, refresh } from "../router.js";
import { linkWith } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { aliasLink, card, page } from "../ui/parts.js";
import { actionButton, empty, errorSlot, failure } from "../ui/states.js";
import { reword } from "../ui/wording.js";
import { comparison } from "./comparison.js";
import { outcomes } from "./outcomes.js";
import { scoredFile } from "./scored.js";
import { isUnfinished, jobTitle, outlook, pause, statusBadge, trainAgainLink } from "./status.js";

const POLL_SECONDS = 0.4;
const RETRY_INTERVAL = 2000;

export async function jobPage({ params: [id], signal }) {
  // In this order, so that the catalogue has whatever the job made.
  const job = await get(`jobs/${id}`, signal);
  const catalog = await loadCatalog(signal);
  const status = h("span", { role: "status" }, statusBadge(job));
  const tables = (job.spec.dataset_ids ?? [job.dataset_id]).filter((each) =>
    catalog.tables.has(each),
  );
  const about = [
    status,
    ...tables.map(catalog.tableLink),
    job.kind === "training" && ALGORITHMS[job.spec.algorithm],
    job.kind === "scoring" && catalog.modelLink(job.model_id),
    job.alias && aliasLink(job.alias),
    instant(job.created_at),
    job.started_at && job.finished_at && `Took ${duration(job.started_at, job.finished_at)}`,
  ];
  return page(
    { title: jobTitle(job), parent: { href: "#/jobs", label: "Jobs" }, about },
    isUnfinished(job) ? progressCard(job, status, signal) : ending(job, catalog),
  );
}

function progressCard(job, status, signal) {
  const stage = h("span");
  const share = h("strong");
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const errors = errorSlot();
  const connection = errorSlot();
  const cancel = actionButton("button", "Cancel job", errors, () =>
    call("POST", `jobs/${job.id}/cancel`),
  );

  function paint(latest) {
    const { stage: doing, done, total } = latest.progress;
    const waiting = "Waiting for a worker. If none takes it, check that one is running.";
    fill(stage, doing === "queued" ? waiting : doing.replace(/^./, (first) => first.toUpperCase()));
    fill(share, outlook(latest));
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    if (latest.status !== job.status) fill(status, statusBadge(latest));
    job = latest;
  }

  async function follow() {
    while (isUnfinished(job)) {
      try {
        paint(await get(`jobs/${job.id}?wait=${POLL_SECONDS}`, signal));
        fill(connection);
      } catch (error) {
        if (signal.aborted) return;
        if (error.status === 404) return refresh();
        if (error.status >= 400 && error.status < 500)
          return void fill(connection, failure(error, refresh));
        fill(
          connection,
          h("p.hint", "The server is not answering. The job is safe, and this page keeps trying."),
        );
        await pause(RETRY_INTERVAL);
      }
    }
    if (job.kind === "training" && job.status === "succeeded")
      go(`/models/${job.model_id}`, { replace: true });
    else refresh();
  }

  paint(job);
  follow();
  const hint = "You can leave this page. The job goes on, and stays listed under Jobs.";
  return card(
    { title: "Progress", hint, tools: cancel },
    h("div.actions.apart", stage, share),
    bar,
    connection,
    errors,
  );
}

/** A link back to the form that started a job, with its choices made. */
function againButton(job, { tables }) {
  const { kind, spec, alias, model_id, dataset_id, time_limit_seconds } = job;
  const { models, ...options } = spec;
  const button = (label, path, choices) => h("a.button", { href: linkWith(path, choices) }, label);
  const choices = { dataset_id, time_limit_seconds, ...options };
  if (kind === "comparison") return button("Compare again", "/compare", { id: models, ...choices });
  if (kind === "outcomes") {
    const dates = { since: spec.since?.slice(0, 10), until: spec.until?.slice(0, 10) };
    return button("Join again", `/aliases/${alias}/labels`, { ...choices, ...dates });
  }
  if (kind === "scoring")
    return button(
      "Score again",
      alias ? `/aliases/${alias}/score` : `/models/${model_id}/score`,
      choices,
    );
  if (models)
    return button("Retrain again", `/models/${models[0]}/retrain`, {
      dataset_ids: spec.dataset_ids,
    });
  return h(
    "a.button",
    { href: tables.has(dataset_id) ? trainAgainLink(job) : "#/" },
    "Train again",
  );
}

function trained({ model_id }, { models }, again) {
  if (!models.has(model_id) && models.size < MAX_PAGE_SIZE)
    return empty("The model was trained", "It has since been deleted.", again);
  const open = h("a.button.primary", { href: `#/models/${model_id}` }, "Open the model");
  const advice = "Its page has the report, and a form to try a row.";
  return empty("The model was trained", advice, h("div.actions", open, again));
}

function ending(job, catalog) {
  const again = againButton(job, catalog);
  if (job.status === "succeeded")
    return { training: trained, scoring: scoredFile, outcomes, comparison }[job.kind](
      job,
      catalog,
      again,
    );
  again.classList.add("primary");
  if (job.status === "cancelled")
    return empty("The job was cancelled", "Nothing was stored.", again);
  const message = reword(job.error, { linkTo: catalog.linkTo, tableId: job.dataset_id });
  return card(
    { title: "The job failed" },
    failure({ status: 0, message }),
    h("div.actions", again),
  );
}
