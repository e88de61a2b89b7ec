// Numbers, times and names as the console writes them.

const UNDEFINED = "–";
const LOCALE = "en-US";

function formatter(options) {
  const { format } = new Intl.NumberFormat(LOCALE, { signDisplay: "negative", ...options });
  return (value) => (value === null || value === undefined ? UNDEFINED : format(value));
}

const digits = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });

export const whole = formatter(digits(0));
export const decimal = formatter(digits(3));
export const brief = formatter({ maximumSignificantDigits: 3 });
export const signed = formatter({ ...digits(3), signDisplay: "exceptZero" });
export const roundPercent = formatter({ style: "percent", maximumFractionDigits: 1 });
const plainPercent = formatter({ style: "percent", ...digits(1) });
const tenths = formatter(digits(1));

/** Never rounds "nearly always" to 100%, or "rarely" to 0%. */
export function percent(share) {
  if (share >= 0.9995 && share < 1) return ">99.9%";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return plainPercent(share);
}

export const points = (share) => tenths(100 * share);

/** Two dates as they are, or two numbers of any magnitude with the digits that tell them apart. */
export function range(low, high) {
  if (low === high) return `Only ${low}`;
  if (typeof low === "string") return `${low} to ${high}`;
  const shared = Math.ceil(Math.log10(Math.max(-low, high) / (high - low))) || 0;
  const significant = Math.min(Math.max(4, shared + 2), 15);
  const plain = formatter({
    maximumSignificantDigits: significant,
    maximumFractionDigits: 0,
    roundingPriority: "morePrecision",
    useGrouping: "min2",
  });
  const show = (end) => {
    const size = Math.abs(end);
    const isFar = size >= 1e12 || (size > 0 && size < 1e-5);
    return isFar ? end.toExponential(significant - 2) : plain(end);
  };
  return `${show(low)} to ${show(high)}`;
}

export const counted = (count, noun, plural = `${noun}s`) =>
  `${whole(count)} ${count === 1 ? noun : plural}`;

export function bytes(count) {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${brief(count / 1000 ** power)} ${["B", "kB", "MB", "GB"][power]}`;
}

const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const moment = (iso) => moments.format(new Date(iso));

const instants = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** To the second, for lists whose rows may differ in nothing else. It stays on one line. */
export const instant = (iso) => instants.format(new Date(iso)).replaceAll(" ", "\u00a0");

/** A line of short facts, without those that a condition turned off. */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

const briefMoments = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "numeric",
  minute: "2-digit",
});

export const briefMoment = (iso) => briefMoments.format(new Date(iso));

const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

export const day = (iso) => days.format(new Date(iso));

export function duration(from, to) {
  const seconds = (new Date(to) - new Date(from)) / 1000;
  if (seconds < 60) return `${tenths(seconds)} s`;
  return `${whole(Math.floor(seconds / 60))} min ${Math.floor(seconds % 60)} s`;
}

export const quoted = (text) => `“${text}”`;

const SHOWN_NAMES = 8;

export function listed(names) {
  const rest = names.length - SHOWN_NAMES;
  return names.slice(0, SHOWN_NAMES).map(quoted).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

/** The length of the longest text, in letters. */
export const longest = (texts) => texts.reduce((most, text) => Math.max(most, [...text].length), 1);

export function shortened(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

export const PRESETS = { default: "Tuned defaults", paper: "As in the paper" };

export const ALGORITHMS = {
  auto: "Automatic",
  wagged_slp: "Wagged perceptron",
  walsh_mlp: "Walsh ensemble",
};

export const algorithmOf = ({ algorithm, provenance }) =>
  ALGORITHMS[algorithm] + (provenance.preset === "paper" ? " (paper)" : "");

/** Enough of an id to tell it from its neighbours. */
export const shortId = (id) => id.slice(0, 10);
