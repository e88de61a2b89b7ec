// What each column of a wagged model does: a card for each, with a curve or bars for each part.

import { barPlot } from "../charts/bars.js";
import { effectPlot, scaleOf } from "../charts/effect.js";
import { plotCard } from "../charts/plot.js";
import { counted, quoted, signed, whole } from "../format.js";
import { remember } from "../ui/choices.js";
import { fill, h } from "../ui/dom.js";
import { checkField, checkbox, field, select, textInput } from "../ui/forms.js";
import { card, disclosure, notices } from "../ui/parts.js";

const CARDS_AT_ONCE = 12;
const SHOWN_BARS = 8;
const HEIGHT = 230;
const CHOICE = "has ";
const SINCE = "since ";
const LEFT_OUT = [
  "A curve says what the model does, not what causes what. Columns that go together share one effect between them.",
  "It does not show how many rows have each value. A rare category, or a curve’s far end, may rest on few.",
  "Past its ends a curve stays level, as far as training’s values went. Beyond those it may not.",
  "This model adds its columns up, so a curve holds whatever the other cells are. Only a Walsh ensemble learns how columns act together.",
  "A text counts by all of its words and their parts. Only the heaviest whole words are drawn.",
];
const VOTING =
  "This model’s members vote one by one. The curves are of their mean weights, so they are only a guide.";

export function effectCards(model, view) {
  const columns = columnsOf(model, view);
  const {
    class: chosen,
    column: wanted,
    one_scale: oneScale,
  } = remember({
    class: select(view.classes.map((name) => [name, name])),
    column: textInput(),
    one_scale: checkbox({ checked: true }),
  });
  const hint = h("p.hint");
  const cards = h("div.effects");
  const more = h("button", { type: "button", onclick: showMore });
  let waiting = [];

  function grow() {
    const at = chosen.selectedIndex;
    const limits = oneScale.checked ? limitsOf(view.effects, at) : undefined;
    cards.append(...waiting.splice(0, CARDS_AT_ONCE).map((own) => columnCard(own, at, limits)));
    more.hidden = !waiting.length;
    fill(more, `Show more columns (${whole(waiting.length)} left)`);
  }

  // The button is below the new cards, and may be about to hide.
  function showMore() {
    const last = cards.lastChild;
    grow();
    last.nextSibling.querySelector("select, button").focus();
  }

  function start() {
    const text = wanted.value.trim().toLowerCase();
    waiting = columns.filter(({ name }) => name.toLowerCase().includes(text));
    fill(
      hint,
      `Blue values push ${model.target} toward ${quoted(chosen.value)} and orange ones away, compared with the average training row. `,
      `Effects are in log odds and add up${view.classes.length > 1 ? "" : ": +0.7 doubles the odds"}. The column that matters most to the model comes first.`,
    );
    fill(cards, !waiting.length && h("p.hint", `No column’s name holds ${quoted(text)}.`));
    grow();
  }

  chosen.onchange = oneScale.onchange = wanted.oninput = start;
  start();
  return [
    card(
      { title: "What each column does" },
      hint,
      view.link === "vote" && notices([{ message: VOTING }]),
      h(
        "div.fields.effect-choices",
        view.classes.length > 1 && field("Class", chosen),
        columns.length > CARDS_AT_ONCE && field("Find a column", wanted),
        checkField("One scale for all columns", oneScale),
      ),
      disclosure(
        "What the curves leave out",
        notices(
          LEFT_OUT.map((message) => ({ message })),
          "plain",
        ),
      ),
    ),
    cards,
    more,
  ];
}

/** The columns that the model reads, the most important first, each with the parts to draw. */
function columnsOf({ report }, { effects, words }) {
  const [curvesOf, wordsOf] = [effects, words].map((all) => Map.groupBy(all, (e) => e.column));
  function partsOf(name) {
    const curves = curvesOf.get(name) ?? [];
    const choices = curves.filter(({ part }) => part?.startsWith(CHOICE));
    const isSubject = name === report.validation.seen?.column;
    return [
      wordsOf.has(name) && wordsPart(wordsOf.get(name)),
      choices.length > 0 && choicesPart(choices),
      ...curves
        .filter((curve) => !choices.includes(curve))
        .map((curve) => (curve.knots.length > 1 ? curvePart(curve) : barsPart(curve, isSubject))),
    ].filter(Boolean);
  }
  return report.importance
    .map(({ column }) => ({ name: column, parts: partsOf(column) }))
    .filter(({ parts }) => parts.length)
    .map((column) => ({ ...column, shown: 0 }));
}

/** One scale for all of a class's curves, so that a column that does little looks flat. */
function limitsOf(curves, at) {
  const ends = curves.flatMap(({ effects, empty, had_missing, unseen }) => [
    ...effects[at],
    had_missing ? empty[at] : 0,
    unseen[at] ?? 0,
  ]);
  return [Math.min, Math.max].map((end) => 1.05 * ends.reduce((a, b) => end(a, b), 0));
}

function columnCard(column, at, limits) {
  const { name, parts } = column;
  const choice = select(
    parts.map((part, place) => [place, part.name]),
    { className: "small", "aria-label": `Part of ${name}`, value: column.shown },
  );
  function build() {
    // The part stays when another class or scale is chosen.
    column.shown = choice.value;
    const { hint, ...shown } = parts[choice.value].build(`Effect of ${name}`, at, limits);
    const others = parts.length > 1 && `One of its ${parts.length} parts, which add up.`;
    return { hint: [others, hint].filter(Boolean).join(" "), ...shown };
  }
  return plotCard(name, build, parts.length > 1 ? [choice] : []);
}

const nameOf = ({ part, kind }) => part ?? (kind === "date" ? "date" : "whole value");

function curvePart(curve) {
  const { knots, part, kind, effects, empty, had_missing } = curve;
  const { show } = scaleOf(curve);
  const origin = kind === "number" && part?.startsWith(SINCE) && part.slice(SINCE.length);
  const xTitle = origin ? `days ${part}` : part;
  const build = (label, at, limits) => ({
    hint: [
      origin && `${quoted(origin)} acts through it too. Days below 0 are before that date.`,
      had_missing && `An empty cell adds ${signed(empty[at])}.`,
    ]
      .filter(Boolean)
      .join(" "),
    chart: effectPlot({ label, curve, values: effects[at], limits, xTitle, height: HEIGHT }),
    titles: ["At", "Effect"],
    rows: knots.map((knot, place) => [show(knot), signed(effects[at][place])]),
  });
  return { name: nameOf(curve), build };
}

function barsPart(curve, isSubject) {
  const { categories, n_categories, part, effects, empty, had_missing, unseen } = curve;
  function build(label, at, limits) {
    const own = categories.map((name, place) => ({ label: name, value: effects[at][place] }));
    const rest = [
      had_missing && { label: "(empty)", value: empty[at] },
      // A part's categories are fixed, as the days of the week are.
      (!part || !own.length) && {
        label: own.length ? "(any other)" : "(filled in)",
        value: unseen[at] ?? effects[at][0],
      },
    ].filter(Boolean);
    const shown = part ? own : largest(own, SHOWN_BARS - rest.length);
    const hint = [
      isSubject && "What training remembers of each.",
      shown.length < n_categories && `The largest ${shown.length} of ${whole(n_categories)}.`,
    ];
    const all = part ? own : largest(own);
    return bars(
      label,
      hint.filter(Boolean).join(" "),
      [...shown, ...rest],
      [...all, ...rest],
      limits,
    );
  }
  return { name: nameOf(curve), build };
}

function choicesPart(curves) {
  function build(label, at) {
    const own = curves.map(({ part, effects }) => ({
      label: part.slice(CHOICE.length),
      value: effects[at].at(-1) - effects[at][0],
    }));
    const cut = own.length > SHOWN_BARS ? `: the largest of ${counted(own.length, "choice")}` : "";
    const hint = `What having a choice adds to not having it, on its own scale${cut}.`;
    return bars(label, hint, largest(own, SHOWN_BARS), largest(own));
  }
  return { name: "choices", build };
}

function wordsPart(words) {
  function build(label, at) {
    const all = largest(words.map(({ word, weights }) => ({ label: word, value: weights[at] })));
    const isAtAnEnd = (_, place) => Math.min(place, all.length - 1 - place) < SHOWN_BARS / 2;
    return bars(
      label,
      "The heaviest words, on their own scale. In a longer text each counts for less.",
      all.filter(isAtAnEnd),
      all,
    );
  }
  return { name: "words", build };
}

/** The `count` bars that reach furthest either way, from the highest down. */
const largest = (all, count) =>
  all
    .toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value))
    .slice(0, count)
    .sort((a, b) => b.value - a.value);

const bars = (label, hint, shown, all, limits) => ({
  hint,
  chart: barPlot({ label, bars: shown, limits, format: signed, height: HEIGHT }),
  titles: ["Value", "Effect"],
  rows: all.map((bar) => [bar.label, signed(bar.value)]),
});
