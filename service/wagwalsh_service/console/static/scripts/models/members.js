// The Walsh diagnostics, which both kinds of ensemble have.

import { get } from "../api.js";
import { axis, faded, legend, plot, plotCard, tooltip, zeroLine } from "../charts/plot.js";
import { brief, decimal, percent, whole } from "../format.js";
import { h } from "../ui/dom.js";
import { facts } from "../ui/parts.js";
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
      termsCard(spectrum.members, model.algorithm),
      pairsCard(model.id, spectrum.members, signal),
      report.votes && votesCard(model),
      report.sweep && sweepCard(report.sweep),
      report.bias_variance && biasVarianceCard(report.bias_variance),
    ),
  ];
}

function summary({ n_members, report }, { members, s2m, s2w }) {
  const distinct = (key) => new Set(members.map((member) => member[key])).size;
  const alone = report.members;
  const stats = [
    ["Members kept", [whole(n_members), h("span.note", ` of ${whole(distinct("index"))}`)]],
    distinct("question") > 1 && ["Two-class questions", whole(distinct("question"))],
    alone && [
      "A kept member’s accuracy",
      [percent(alone.mean), h("span.note", ` ${percent(alone.low)} to ${percent(alone.high)}`)],
    ],
    ["S2M, the pairs’ mean", decimal(s2m)],
    ["S2W, weighted", decimal(s2w)],
  ];
  return h("section.card", { "aria-label": "The ensemble" }, facts(stats, "stats"));
}

/** The two factors of Eq. 9, each as a share of its side's rows, so that all questions compare. */
function terms(member) {
  const term = (right, wrong) => (right - wrong) / (right + wrong || 1);
  return { x: term(member.n00, member.n01), y: term(member.n11, member.n10), member };
}

function termsCard(members, algorithm) {
  const isOneQuestion = members.every(({ question }) => question === 0);
  const side = (key, fallback) =>
    `Term for ${isOneQuestion ? sideName(members[0][key]) : fallback}`;
  const [xTitle, yTitle] = [side("side0", "the first side"), side("side1", "the second side")];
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
    hint: `A term is the share of one side’s rows that a member gets right less the share it gets wrong, so the best sit top right, and ${size}.`,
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
