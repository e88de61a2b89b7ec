// The second-order Walsh coefficients of the members that share a question.

import { get } from "../api.js";
import { colourScale, heatMap } from "../charts/heat-map.js";
import { brief, decimal, percent, quoted, shortened, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { card } from "../ui/parts.js";
import { deferred } from "../ui/states.js";
import { heatTable } from "../ui/table.js";

const MOST_AS_TABLE = 8;
// Past this, a cell is too small to see.
const MOST_MAPPED = 200;
const TITLE = "Second-order coefficients";

export const sideName = (labels) =>
  labels.length > 3 ? `${labels.length} other classes` : labels.map((label) => quoted(shortened(label, 24))).join(", ");

export const questionName = ({ side0, side1 }) => `${sideName(side1)} against ${sideName(side0)}`;

/** Options for each question, the one with the most mistakes first. */
function questions(members) {
  const sum = (group, ...keys) => group.reduce((total, member) => keys.reduce((n, key) => n + member[key], total), 0);
  const error = (group) => sum(group, "n10", "n01") / (sum(group, "n10", "n01", "n00", "n11") || 1);
  return [...Map.groupBy(members, ({ question }) => question).values()]
    .map((group) => ({ first: group[0], error: error(group) }))
    .sort((a, b) => b.error - a.error)
    .map(({ first, error: share }) => [first.question, `${questionName(first)}: ${percent(share)} wrong`]);
}

export function pairsCard(modelId, members, signal) {
  const question = select(questions(members), { className: "small", "aria-label": "Question" });
  const body = deferred(async () => picture(await get(`models/${modelId}/walsh?pairs=true&question=${question.value}`, signal)));
  question.onchange = body.reload;
  return card({ title: TITLE, tools: question.length > 1 && question }, body);
}

function picture({ members, s2 }) {
  if (members.length < 2) return h("p.hint", "Only one member has this question, so there is no pair. Train more members to see them.");
  const order = [...members.keys()].sort((a, b) => members[b].weight - members[a].weight).slice(0, MOST_MAPPED);
  const names = order.map((at) => `#${members[at].index}`);
  const values = order.map((i) => order.map((j) => s2[i][j] / members[i].n_rows));
  // What two members that always agree would have.
  const neutral = -members[0].gamma;
  const reach = values.flat().reduce((most, value) => Math.max(most, Math.abs(value - neutral)), 0.001);
  const cell = (i, j) => ({
    text: decimal(values[i][j]),
    strength: Math.abs(values[i][j] - neutral) / reach,
    tone: values[i][j] > neutral ? "first" : "second",
    title: `Members ${names[i]} and ${names[j]}`,
  });
  const cut = members.length > MOST_MAPPED ? `The heaviest ${MOST_MAPPED} of ${whole(members.length)}` : "Members";
  const shape = { label: TITLE, rowsTitle: "Members", columnsTitle: `${cut}, by falling weight`, cell };
  const [side0, side1] = [sideName(members[0].side0), sideName(members[0].side1)];
  return [
    h("p.hint", `Each cell is a pair’s coefficient per row: blue where the two disagree more on rows of ${side1}, orange where more on rows of ${side0}, and blank where neither.`),
    names.length > MOST_AS_TABLE ? heatMap({ ...shape, names }) : heatTable({ ...shape, rows: names, columns: names }),
    colourScale(brief(neutral - reach), brief(neutral), brief(neutral + reach)),
  ];
}
