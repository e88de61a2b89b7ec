// Every job, kept up to date while any is unfinished.

import { datasetNames, get } from "../api.js";
import { ALGORITHMS, dotted, duration, instant, listed, shortId } from "../format.js";
import { refresh } from "../router.js";
import { deleteButton } from "../ui/deleting.js";
import { fill, h } from "../ui/dom.js";
import { page } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { fetchPage, pager, table, unseen } from "../ui/table.js";
import { isUnfinished, jobTitle, outlook, pause, statusBadge } from "./status.js";

const EVERY_JOB = "jobs?kind=all";
const REFRESH_INTERVAL = 1500;

export async function jobsPage({ query, signal }) {
  const [listing, names] = await Promise.all([
    fetchPage(EVERY_JOB, query, signal),
    datasetNames(signal),
  ]);
  const head = {
    title: "Jobs",
    about: "Newest first. They run on the server, and go on if you close this page.",
  };
  if (!listing.total) {
    const start = h("a.button.primary", { href: "#/" }, "Choose a table");
    return page(
      head,
      empty("No jobs yet", "Open a table and train a model. Its job appears here.", start),
    );
  }

  const rows = listing.items.map((job) => ({
    job,
    tableName: names.get(job.dataset_id) ?? "A deleted table",
    details: h("div.note"),
    status: h("span"),
    took: h("span"),
    actions: h("span"),
  }));
  rows.forEach(paint);
  keepFresh(rows, query, signal);
  const columns = [
    {
      title: "Job",
      cell: ({ job, tableName, details }) => [
        h("a.name", { href: `#/jobs/${job.id}` }, jobTitle(job)),
        details,
        h("div.note.when-narrow", dotted(tableName, instant(job.created_at))),
      ],
    },
    { title: "Table", cell: (row) => row.tableName, look: "minor" },
    { title: "Status", cell: (row) => row.status, look: "tight" },
    { title: "Took", cell: (row) => row.took, look: "number minor" },
    { title: "Posted", cell: ({ job }) => instant(job.created_at), look: "number minor" },
    { title: unseen("Actions"), cell: (row) => row.actions, look: "controls" },
  ];
  return page(head, h("div.card.job-list", table("Jobs", columns, rows), pager("/jobs", listing)));
}

/** What tells a job from others of its title and table. */
const describeJob = ({ kind, spec, model_id }) =>
  dotted(
    kind === "training" && ALGORITHMS[spec.algorithm],
    spec.drop && `without ${listed(spec.drop)}`,
    typeof spec.threshold === "number" && `threshold ${spec.threshold}`,
    (kind === "comparison" ? spec.models : [model_id]).filter(Boolean).map(shortId).join(", "),
  );

function paint({ job, tableName, details, status, took, actions }) {
  fill(details, describeJob(job));
  const share = outlook(job);
  fill(status, statusBadge(job), share && h("span.note", ` ${share}`));
  if (isUnfinished(job)) return;
  const consequence = {
    training: "Its record is removed. A model that it made stays.",
    scoring: "Its scored file is removed too.",
    outcomes: "Its figures are removed. The table of labelled rows stays.",
    comparison: "Its figures are removed. The models stay.",
  }[job.kind];
  fill(took, job.started_at && duration(job.started_at, job.finished_at));
  const what = `the job ${shortId(job.id)}`;
  const which = dotted(jobTitle(job), describeJob(job), tableName, instant(job.created_at));
  fill(actions, deleteButton({ path: `jobs/${job.id}`, what, which, consequence, inRow: true }));
}

async function keepFresh(rows, query, signal) {
  const waiting = () => rows.filter(({ job }) => isUnfinished(job));
  while (waiting().length && !signal.aborted) {
    await pause(REFRESH_INTERVAL);
    // The list is still right as of its last refresh, so a failed one only waits for the next.
    try {
      const { items } = await fetchPage(EVERY_JOB, query, signal);
      for (const row of waiting()) {
        // Newer jobs may have pushed it to a later page.
        const { id } = row.job;
        row.job = items.find((job) => job.id === id) ?? (await get(`jobs/${id}`, signal));
        paint(row);
      }
    } catch ({ status }) {
      if (status === 401) return;
      if (status === 404) return refresh();
    }
  }
}
