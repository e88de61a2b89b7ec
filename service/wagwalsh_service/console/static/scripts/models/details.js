// Where a model came from.

import { ALGORITHMS, bytes, counted, decimal, moment, percent, signed, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { badge, card, facts } from "../ui/parts.js";
import { figures } from "../ui/table.js";
import { givenParameters, setting, settingsOf } from "./settings.js";

export function detailsTab(model) {
  const { provenance, report } = model;
  const origin = facts([
    ["Id", h("code", model.id)],
    [model.job_id ? "Trained" : "Uploaded", moment(model.created_at)],
    ["Training rows", whole(provenance.n_rows)],
    ["File size", bytes(model.size_bytes)],
    ["wagwalsh version", provenance.version],
    ["Accuracy by fold", report.validation.fold_accuracy.map((share) => percent(share)).join(", ")],
    provenance.dataset_hash && ["SHA-256 of the table", h("code", provenance.dataset_hash)],
  ]);
  const given = givenParameters(model);
  const parameters = Object.entries(provenance.params).map(([name, value]) => [
    h("code", name),
    [
      h("span", { title: value }, setting(value)),
      given.includes(name) && [" ", badge("Set", "accent")],
    ],
  ]);
  const chips = (names) =>
    h(
      "div.chips",
      names.map((name) => h("span.chip", name)),
    );
  return [
    report.auto && comparisonCard(report.auto),
    card({ title: "Origin" }, origin),
    card({ title: "Training options" }, facts(settingsOf(model), "facts.even")),
    card(
      {
        title: "Parameters",
        hint: `Those not marked as set follow the ${provenance.preset} preset.`,
      },
      facts(parameters, "facts.even"),
    ),
    h(
      "div.grid",
      card({ title: "Columns that a row needs" }, chips(model.features)),
      card({ title: "Classes" }, chips(model.classes)),
    ),
  ];
}

function comparisonCard({ candidates, reason }) {
  const row = (candidate) => {
    const changes = Object.entries(candidate.params).map(
      ([name, value]) => `${name} ${setting(value)}`,
    );
    return [
      [
        ALGORITHMS[candidate.algorithm],
        " ",
        h("span.note", [counted(candidate.n_folds, "fold"), ...changes].join(", ")),
        " ",
        candidate.chosen && badge("Chosen", "accent"),
      ],
      percent(candidate.accuracy),
      decimal(candidate.log_loss),
      candidate.chosen
        ? ""
        : h(
            "span.wraps",
            signed(candidate.excess_log_loss),
            h("span.note", ` ± ${decimal(candidate.excess_standard_error)}`),
          ),
    ];
  };
  const title = "What was compared";
  const { algorithm } = candidates.find(({ chosen }) => chosen);
  return card(
    { title, hint: `${ALGORITHMS[algorithm]} was chosen. ${reason}` },
    figures(
      title,
      ["Candidate", "Accuracy", "Log loss", "Against the chosen"],
      candidates.map(row),
    ),
  );
}
