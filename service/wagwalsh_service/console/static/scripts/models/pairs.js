// The second-order Walsh coefficients of the members that share a question.

import { get } from "../api.js";
import { colourScale, heatMap } from "../charts/heat-map.js";
import { decimal, percent, quoted, shortened, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { select } from "../ui/forms.js";
import { card } from "../ui/parts.js";
import { deferred } from "../ui/states.js";
import { heatTable } from "../ui/table.js";

const MAX_AS_TABLE = 8;
// Drawing time grows with the square of the members, so a large ensemble starts as a sample.
const SAMPLED = 80;
const MAX_MAPPED = 250;
const MAX_NAMED = 4;
const LONGEST_NAME = 48;
const TITLE = "Second-order coefficients";

export function sideName(labels) {
  const named = labels.length > MAX_NAMED ? labels.slice(0, 2) : labels;
  const rest = named === labels ? "" : ` and ${whole(labels.length - named.length)} more`;
  return named.map((label) => quoted(shortened(label, LONGEST_NAME))).join(", ") + rest;
}

/** A long side that faces a single class is only counted. */
const sideNames = ({ side0, side1 }) => [
  side1.length === 1 && side0.length > 2 ? `${whole(side0.length)} other classes` : sideName(side0),
  sideName(side1),
];

export const questionName = (member) => sideNames(member).reverse().join(" against ");

/** Options for each question: first those that have a pair, and then by their mistakes. */
function questions(members) {
  const sum = (group, ...keys) =>
    group.reduce((total, member) => keys.reduce((n, key) => n + member[key], total), 0);
  const error = (group) => sum(group, "n10", "n01") / (sum(group, "n10", "n01", "n00", "n11") || 1);
  return [...Map.groupBy(members, ({ question }) => question).values()]
    .map((group) => ({ first: group[0], error: error(group), hasPair: group.length > 1 }))
    .sort((a, b) => b.hasPair - a.hasPair || b.error - a.error)
    .map(({ first, error: share }) => [
      first.question,
      `${questionName(first)}: ${percent(share)} of votes wrong`,
    ]);
}

export function pairsCard(modelId, members, signal) {
  const question = select(questions(members), { "aria-label": "Question" });
  const perQuestion = Math.ceil(members.length / question.length);
  const sizes = [SAMPLED, Math.min(perQuestion, MAX_MAPPED)].map((count) => [
    count,
    `${count} members`,
  ]);
  const size = select(sizes, { className: "small", "aria-label": "Members shown" });
  const body = deferred(async () => {
    const view = await get(`models/${modelId}/walsh?pairs=true&question=${question.value}`, signal);
    return picture(view, Number(size.value));
  });
  question.onchange = size.onchange = body.reload;
  return card(
    { title: TITLE, tools: perQuestion > SAMPLED && size },
    question.length > 1 && question,
    body,
  );
}

function picture({ members, s2 }, most) {
  if (members.length < 2)
    return h(
      "p.hint",
      "Only one member has this question, so there is no pair. Train more members to see them.",
    );
  const ranked = [...members.keys()].sort((a, b) => members[b].weight - members[a].weight);
  const length = Math.min(most, ranked.length);
  const order = Array.from(
    { length },
    (_, at) => ranked[Math.floor((at * ranked.length) / length)],
  );
  const names = order.map((at) => `#${members[at].index}`);
  const values = order.map((i) => order.map((j) => s2[i][j] / members[i].n_rows));
  // What two members that always agree would have.
  const neutral = -members[0].gamma;
  const reach = values
    .flat()
    .reduce((far, value) => Math.max(far, Math.abs(value - neutral)), 0.001);
  const [low, high] = [Math.max(-1, neutral - reach), Math.min(1, neutral + reach)];
  const cell = (i, j) => ({
    text: decimal(values[i][j]),
    strength: Math.min(
      1,
      (values[i][j] - neutral) / ((values[i][j] > neutral ? high : low) - neutral) || 0,
    ),
    tone: values[i][j] > neutral ? "first" : "second",
    title: `Members ${names[i]} and ${names[j]}`,
  });
  const cut = length < ranked.length ? `An even sample of the ${whole(ranked.length)}` : "Members";
  const shape = {
    label: TITLE,
    rowsTitle: "Members",
    columnsTitle: `${cut}, by falling weight`,
    cell,
  };
  const [side0, side1] = sideNames(members[0]);
  return [
    h(
      "p.hint",
      `Each cell is a pair of members: blue where the two disagree more on rows of ${side1}, orange where more on rows of ${side0}, and blank where neither.`,
    ),
    names.length > MAX_AS_TABLE
      ? heatMap({ ...shape, names })
      : heatTable({ ...shape, rows: names, columns: names }),
    colourScale(decimal(low), decimal(neutral), decimal(high)),
  ];
}
