// One job: its progress while it runs, then what came of it.

import { call, datasetNames, get } from "../api.js";
import { ALGORITHMS, duration, moment } from "../format.js";
import { go, refresh } from "../router.js";
import { fill, h } from "../ui/dom.js";
import { card, page } from "../ui/parts.js";
import { actionButton, empty, errorSlot, failure } from "../ui/states.js";
import { scoredFile } from "./scored.js";
import { isUnfinished, jobTitle, pause, percentDone, statusBadge } from "./status.js";

const POLL_SECONDS = 0.4;
const RETRY_INTERVAL = 2000;

export async function jobPage({ params: [id], signal }) {
  const [job, names] = await Promise.all([get(`jobs/${id}`, signal), datasetNames(signal)]);
  const tableName = names.get(job.dataset_id);
  const status = h("span", { role: "status" }, statusBadge(job));
  const about = [
    status,
    tableName && h("a", { href: `#/datasets/${job.dataset_id}` }, tableName),
    job.kind === "training"
      ? ALGORITHMS[job.spec.algorithm]
      : h("a", { href: `#/models/${job.model_id}` }, "Its model"),
    moment(job.created_at),
    job.started_at && job.finished_at && `Took ${duration(job.started_at, job.finished_at)}`,
  ];
  return page(
    { title: jobTitle(job), parent: { href: "#/jobs", label: "Jobs" }, about },
    isUnfinished(job) ? progressCard(job, status, signal) : outcome(job, tableName),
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
    fill(share, percentDone(latest));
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

function outcome(job, tableName) {
  const isTraining = job.kind === "training";
  if (job.status === "succeeded") {
    if (!isTraining) return scoredFile(job, tableName);
    const open = h("a.button.primary", { href: `#/models/${job.model_id}` }, "Open the model");
    return empty(
      "The model was trained",
      "Its page has the report, and a form to try a row.",
      open,
    );
  }
  const origin = isTraining
    ? tableName
      ? `#/datasets/${job.dataset_id}`
      : "#/"
    : `#/models/${job.model_id}/score`;
  const again = h("a.button.primary", { href: origin }, isTraining ? "Train again" : "Score again");
  if (job.status === "cancelled")
    return empty("The job was cancelled", "Nothing was stored.", again);
  return card(
    { title: "The job failed" },
    failure({ status: 0, message: job.error }),
    h("div.actions", again),
  );
}
