// The Walsh diagnostics, which both kinds of ensemble have.

import { get } from "../api.js";
import { axis, faded, legend, plot, plotCard, tooltip, zeroLine } from "../charts/plot.js";
import { brief, decimal, percent, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { card, facts } from "../ui/parts.js";
import { pairsCard, questionName, sideName } from "./pairs.js";
import { biasVarianceCard, sweepCard, votesCard, weightingCard } from "./studies.js";

const CROWD = 300;

export async function membersTab(model, signal) {
  const spectrum = await get(`models/${model.id}/walsh`, signal);
  const { report } = model;
  return [
    summary(model, spectrum),
    report.weighting && weightingCard(report.weighting),
    h(
      "div.grid",
      termsCard(spectrum.members, model),
      pairsCard(model.id, spectrum.members, signal),
      report.votes && votesCard(model),
      report.sweep && sweepCard(report.sweep),
      report.bias_variance && biasVarianceCard(report.bias_variance),
    ),
  ];
}

/** Whether each member answers one question of several, and does not know all the classes. */
const haveOwnQuestions = (members, classes) =>
  classes.length > 2 && new Set(members.map(({ index }) => index)).size === members.length;

/** What to call side 0 and side 1 of all the questions. */
function sidesOf(members, classes) {
  if (classes.length === 2) return [members[0].side0, members[0].side1].map(sideName);
  return haveOwnQuestions(members, classes)
    ? ["the larger side", "the smaller side"]
    : ["the other classes", "the class asked about"];
}

function summary(model, { members, s2m, s2w }) {
  const { n_members, report, metrics, classes } = model;
  const distinct = (key) => new Set(members.map((member) => member[key])).size;
  const areSpecialists = haveOwnQuestions(members, classes);
  const alone = report.members;
  const stats = [
    ["Members kept", [whole(n_members), h("span.note", ` of ${whole(distinct("index"))}`)]],
    [
      areSpecialists
        ? `The model, on all ${whole(classes.length)} classes`
        : "The model’s accuracy",
      percent(metrics.accuracy),
    ],
    alone && [
      areSpecialists ? "A member, on its question" : "A member’s accuracy",
      [percent(alone.mean), h("span.note", ` ${percent(alone.low)} to ${percent(alone.high)}`)],
    ],
    distinct("question") > 1 && ["Two-class questions", whole(distinct("question"))],
    ["S2M", decimal(s2m)],
    ["S2W", decimal(s2w)],
  ];
  const meanings = [
    classes.length > 2 && ["Questions and sides", aboutQuestions(classes, areSpecialists)],
    ["S2M and S2W", aboutPairs(members, classes)],
  ];
  return card(
    { title: "The ensemble", hint: aboutAccuracy(model, areSpecialists) },
    facts(stats, "stats"),
    facts(meanings, "meanings"),
  );
}

function aboutAccuracy({ algorithm, decision }, areSpecialists) {
  const joined =
    algorithm === "walsh_mlp"
      ? "small networks, whose votes are weighed"
      : "perceptrons, trained apart and then joined";
  const sentences = [
    `The members are ${joined}.`,
    areSpecialists &&
      "Each answers only a two-class question, where guessing is right half the time, so its accuracy cannot be set against the model’s.",
    (decision.threshold !== null || decision.class_weight) &&
      `Only the model’s accuracy follows its ${decision.class_weight ? "class weights" : "threshold"}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

const aboutQuestions = ({ length }, areSpecialists) =>
  "Walsh coefficients are for two classes, so a question sets some classes against others, and those are its two sides. " +
  (areSpecialists
    ? "Each member answers one question, and is measured only on rows of those classes."
    : `Here every member knows all ${whole(length)} classes, and is measured once for each, against the rest.`);

function aboutPairs(members, classes) {
  const [side0, side1] = sidesOf(members, classes);
  return (
    `A pair of members scores 1 for a row of ${side0} on which they agree, or of ${side1} on which they differ, and −1 for any other. ` +
    "The mean score is the pair’s second-order coefficient. S2M is its mean over all pairs, and S2W counts heavier members for more. " +
    "They describe how members differ, and not how good the model is" +
    (classes.length === 2
      ? `: members that always agreed would have ${decimal(-members[0].gamma)}.`
      : ".")
  );
}

/** The two factors of Eq. 9, each as a share of its side's rows, so that all questions compare. */
function terms(member) {
  const term = (right, wrong) => (right - wrong) / (right + wrong || 1);
  return { x: term(member.n00, member.n01), y: term(member.n11, member.n10), member };
}

function termsCard(members, { algorithm, classes }) {
  const isOneQuestion = members.every(({ question }) => question === 0);
  const [xTitle, yTitle] = sidesOf(members, classes).map((side) => `Term for ${side}`);
  const heaviest = members.reduce((most, { weight }) => Math.max(most, Math.abs(weight)), 0) || 1;
  const largest = members.length > CROWD ? 4 : 8;
  const placed = members.map(terms);
  const sized = (point) => ({
    ...point,
    r: 2 + largest * Math.sqrt(Math.abs(point.member.weight) / heaviest),
  });
  // Few held-out rows give few possible terms, so dots can hide one another.
  const company = (x, y) => {
    const others = placed.filter((point) => point.x === x && point.y === y).length - 1;
    return others ? [`${whole(others)} more on this spot`] : [];
  };
  const describe = ({ raw: { x, y, member } }) => [
    `Member ${member.index}${member.kept ? "" : ", pruned"}`,
    questionName(member),
    `Terms ${brief(x)} and ${brief(y)}`,
    `Weight ${brief(member.weight)}`,
    ...company(x, y),
  ];
  const configure = (theme) => {
    const dots = (label, kept, colour) => ({
      label,
      data: placed.filter(({ member }) => member.kept === kept).map(sized),
      backgroundColor: faded(colour, 0.3),
      borderColor: faded(colour, 0.85),
      clip: 14,
    });
    const datasets = [dots("Kept", true, theme.first), dots("Pruned", false, theme.second)].filter(
      ({ data }) => data.length,
    );
    const term = (title) => axis(title, brief, { grid: zeroLine(theme) });
    return {
      type: "bubble",
      data: { datasets },
      options: {
        scales: { x: term(xTitle), y: term(yTitle) },
        plugins: {
          legend: { ...legend(), display: datasets.length > 1 },
          tooltip: tooltip(describe),
        },
      },
    };
  };
  const size =
    algorithm === "walsh_mlp"
      ? "a larger dot has more say"
      : "a larger dot has a higher Walsh weight, though all are averaged alike";
  return plotCard("Members by their class terms", () => ({
    hint: `A term is the share of one ${isOneQuestion ? "class" : "side"}’s rows that a member gets right less the share it gets wrong, so the best sit top right, and ${size}.`,
    chart: plot("Members by their class terms", configure, 380),
    titles: ["Member", xTitle, yTitle, "Weight", "Kept"],
    rows: placed.map(({ x, y, member }) => [
      isOneQuestion ? whole(member.index) : `${member.index}: ${questionName(member)}`,
      decimal(x),
      decimal(y),
      brief(member.weight),
      member.kept ? "Yes" : "No",
    ]),
  }));
}
