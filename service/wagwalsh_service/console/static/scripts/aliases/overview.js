// An alias's first tab: the verdict, what to do next, and the evidence.

import { driftDetails } from "../drift/report.js";
import { driftState, overWindow } from "../drift/state.js";
import { asPeriod, timelineCards } from "../drift/timeline.js";
import { counted, dotted, moment, percent, whole } from "../format.js";
import { withError } from "../models/verdict.js";
import { remember } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { badge, card, facts } from "../ui/parts.js";
import { table } from "../ui/table.js";
import { idLink } from "../ui/wording.js";
import { hasFallen, readHealth } from "./health.js";
import { nextSteps } from "./next-steps.js";

export const healthTab = (known, signal) =>
  overWindow((hours) => healthCards(known, hours, signal));

async function healthCards({ alias, model, catalog }, hours, signal) {
  const health = await readHealth(alias, hours.value, signal);
  return [
    verdictCard(alias, model, health, hours, catalog),
    await nextSteps(alias, model, health, catalog, signal),
    evidence(health, catalog),
    health.scored.length > 0 && filesCard(alias, health.scored, catalog),
  ];
}

/** Live traffic and the latest scored file, with the one that has most to say first. */
function sources({ live, files }, catalog) {
  const found = [{ key: "live", name: "Live traffic", drift: live, periods: live.periods }];
  if (files.length) {
    const [{ dataset_id, result }] = files;
    const name = `Latest file: ${catalog.tables.get(dataset_id)?.name ?? "deleted"}`;
    const periods = files.length > 1 ? files.map(asPeriod).reverse() : [];
    found.push({ key: "file", name, drift: result.drift, periods });
  }
  const weight = ({ drift }) => ({ drifted: 3, ok: 2 })[drift.status] ?? Math.sign(drift.n_rows);
  return found.sort((a, b) => weight(b) - weight(a));
}

const fileState = (job) => (hasFallen(job) ? ["Doing worse", "bad"] : driftState(job.result.drift));

function verdictCard(alias, model, health, hours, catalog) {
  const { live, files, real } = health;
  const [file] = files;
  const check = (name, state, ...about) =>
    h("li", h("div.chips", h("span.name", name), badge(...state)), about);
  const tab = (slug, label) => h("a", { href: `#/aliases/${alias.name}/${slug}` }, label);
  const dated = (link, { created_at }) => h("p.note", link, ` · ${moment(created_at)}`);
  const checks = h(
    "ul.checks",
    check("Live traffic", driftState(live), h("p", live.summary), hours),
    file
      ? check(
          "Latest scored file",
          fileState(file),
          h(
            "p",
            file.result.drift.summary,
            file.result.metrics &&
              ` Right on ${percent(file.result.metrics.accuracy)} of its labelled rows.`,
          ),
          dated(catalog.jobLink(file), file),
        )
      : check(
          "Latest scored file",
          ["None"],
          h("p", "This model has scored no file under this name. ", tab("score", "Score one")),
        ),
    real
      ? check(
          "Late labels",
          real.isWorse
            ? ["Doing worse", "bad"]
            : real.isJudged
              ? ["Holding up", "good"]
              : ["Too few to judge"],
          h(
            "p",
            `Right on ${percent(real.metrics.accuracy)} of ${counted(real.metrics.n_rows, "answer")}.`,
          ),
          dated(idLink(real.job.id, "See the outcomes"), real.job),
        )
      : check(
          "Late labels",
          ["None"],
          alias.record
            ? h("p", "None have been joined to this model’s answers. ", tab("labels", "Add labels"))
            : h("p", "Its answers are not being kept. ", tab("labels", "Turn on recording")),
        ),
  );
  const [{ key, drift }] = sources(health, catalog);
  const expected = drift.status === "too_few_rows" ? null : drift.expected_accuracy;
  const unknown = h("span.note", "Not known yet");
  const accuracies = [
    ["Held-out accuracy", withError(model.metrics, "accuracy", percent)],
    ["Expected accuracy", expected ? percent(expected.value) : unknown.cloneNode(true)],
    ["Real accuracy", real ? withError(real.metrics, "accuracy", percent) : unknown],
  ];
  return h(
    `section.card.verdict.${health.tone}`,
    { "aria-label": "Health" },
    h("div", h("h2.headline", h("strong", health.state)), h("p.standing", health.meaning)),
    checks,
    facts(accuracies, "stats"),
    expected &&
      h(
        "p.note",
        `Expected on ${counted(drift.n_rows, "row")} of ${key === "live" ? "live traffic" : "the latest file"}. ${expected.caveat}`,
      ),
  );
}

function evidence(health, catalog) {
  const offered = sources(health, catalog).filter(
    ({ drift }) => drift.n_rows && drift.status !== "too_few_rows",
  );
  if (!offered.length) return null;
  const { rows: choice } = remember({
    rows: select(
      offered.map(({ key, name }) => [key, name]),
      { className: "small", "aria-label": "Rows to show" },
    ),
  });
  const details = h("div.stack");
  function show() {
    const { drift, periods } = offered[choice.selectedIndex];
    fill(details, driftDetails(drift, timelineCards(drift, periods)));
  }
  choice.onchange = show;
  show();
  const source = offered.length > 1 ? choice : h("span.hint", offered[0].name);
  return [h("div.actions.apart", h("h2", "Training against now"), source), details];
}

function filesCard(alias, jobs, catalog) {
  const fileCell = (job) => [
    h("span.name", catalog.jobLink(job)),
    h(
      "div.note",
      dotted(moment(job.created_at), job.model_id !== alias.model_id && "by an earlier model"),
    ),
  ];
  const figure = (title, cell) => ({
    title,
    cell: (job) => cell(job.result),
    look: "number minor",
  });
  const columns = [
    { title: "File", cell: fileCell },
    { title: "State", cell: (job) => badge(...fileState(job)), look: "tight" },
    figure("Rows", ({ n_rows }) => whole(n_rows)),
    figure("Expected accuracy", ({ drift }) => percent(drift?.expected_accuracy?.value)),
    figure("Real accuracy", ({ metrics }) => percent(metrics?.accuracy)),
  ];
  const title = "Latest scored files";
  return card({ title }, table(title, columns, jobs));
}
