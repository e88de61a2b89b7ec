// Models that scored the same rows: the winner, and the paired differences behind it.

import { aliasButton } from "../aliases/moves.js";
import { barPlot } from "../charts/bars.js";
import { plotCard } from "../charts/plot.js";
import { brief, counted, decimal, percent, quoted, signed } from "../format.js";
import { METRICS, withError } from "../models/verdict.js";
import { remember } from "../ui/choices.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { aliasLink, badge, card, notices } from "../ui/parts.js";
import { figures, table } from "../ui/table.js";
import { reword, rewordAll } from "../ui/wording.js";

const WHISKER_ERRORS = 2;

export function comparison({ result }, catalog, again) {
  // A letter fits on an axis, and in a phone's table, where a name does not.
  const letters = new Map(
    result.models.map(({ model_id }, at) => [model_id, String.fromCharCode(65 + at)]),
  );
  return [
    verdictCard(result, letters, catalog, again),
    h("div.grid", differencesCard(result, letters), figuresCard(result, letters)),
  ];
}

function verdictCard(result, letters, catalog, again) {
  const { best_model_id: best, models, n_rows, group_column } = result;
  const { linkTo } = catalog;
  const isUnfair = models.some(({ trained_on_dataset }) => trained_on_dataset);
  const winner = catalog.models.get(best);
  const [contested] = models.flatMap(({ model_id }) =>
    model_id === best ? [] : (catalog.models.get(model_id)?.aliases ?? []),
  );
  const headline = best
    ? [
        h("strong", `Model ${letters.get(best)}`),
        isUnfair ? " is ahead, in an unfair test" : " is the best",
      ]
    : h("strong", "No clear winner");
  const standing = ({ model_id, trained_on_dataset }) =>
    h(
      "div.chips",
      h("span.name", letters.get(model_id)),
      model_id === best && badge("Best", "good"),
      trained_on_dataset && badge("Trained on this table", "warning"),
      catalog.models.get(model_id)?.aliases.map(aliasLink),
    );
  const columns = [
    { title: "Model", cell: standing },
    { title: "Which", cell: ({ model_id }) => catalog.modelCell(model_id) },
  ];
  const promote =
    winner &&
    aliasButton(winner, {
      label: `Promote model ${letters.get(best)}`,
      suggested: contested,
      look: isUnfair ? "button" : "button.primary",
    });
  return h(
    `section.card.verdict.${isUnfair ? "warning" : best ? "good" : "plain"}`,
    { "aria-label": "Verdict" },
    h("div", h("h2.headline", headline), h("p.standing", reword(result.reason, { linkTo }))),
    notices(rewordAll(result.warnings, { linkTo })),
    table("Models", columns, models),
    h("div.actions", promote, again),
    h(
      "p.note",
      `Each scored the same ${counted(n_rows, "row")}.`,
      group_column && ` Rows that share ${quoted(group_column)} count as one in the errors.`,
    ),
  );
}

function differencesCard({ differences, metric }, letters) {
  const offered = METRICS.filter(([key]) => differences.every((pair) => pair[key]));
  const { metric: choice } = remember({
    metric: select(offered, { value: metric, className: "small", "aria-label": "Metric" }),
  });
  function build() {
    const [key, name, format, isMoreBetter] = offered[Math.max(0, choice.selectedIndex)];
    const scale = format === percent ? 100 : 1;
    const bars = differences.map(
      ({ model_id, against, [key]: { difference, standard_error } }) => ({
        label: `${letters.get(model_id)} minus ${letters.get(against)}`,
        value: scale * difference,
        spread: WHISKER_ERRORS * scale * standard_error,
        colour: difference > 0 === isMoreBetter ? 0 : 1,
      }),
    );
    const axisTitle =
      scale === 1
        ? `Difference in ${name.replace(/^[A-Z](?=[a-z])/, (first) => first.toLowerCase())}`
        : "Difference in points";
    return {
      hint: `${isMoreBetter ? "Above" : "Below"} 0, in blue, the first of a pair is better. Whiskers are two standard errors: one that crosses 0 may be chance.`,
      chart: barPlot({ label: "Paired differences", bars, axisTitle, format: brief }),
      titles: ["Pair", axisTitle, "Standard error"],
      rows: bars.map(({ label, value, spread }) => [
        label,
        signed(value),
        decimal(spread / WHISKER_ERRORS),
      ]),
    };
  }
  return plotCard("Paired differences", build, [choice]);
}

function figuresCard({ models }, letters) {
  const title = "On this table";
  const row = ([key, name, format]) => [
    name,
    ...models.map(({ metrics }) => withError(metrics, key, format)),
  ];
  const hint =
    "Each label follows its model’s own rule. The paired errors are the ones to judge a gap by.";
  return card({ title, hint }, figures(title, ["Model", ...letters.values()], METRICS.map(row)));
}
