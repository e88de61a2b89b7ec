// What the console calls the API's options and their values, in forms and in messages alike.

/** By request (`reading`, `training`, `scoring`) and name. `params` is by algorithm and name. */
export const OPTIONS = await (await fetch(new URL("../../options.json", import.meta.url))).json();

const { params, ...requests } = OPTIONS;
const DESCRIBED = [requests, params].flatMap(Object.values).flatMap(Object.entries);

// Only where the API's own name would say too little. The server gives a few.
const LABELS = new Map(
  Object.entries({
    ...Object.fromEntries(DESCRIBED.flatMap(([name, { label }]) => (label ? [[name, label]] : []))),

    quote: "Quotation mark",
    header: "First row",
    start_line: "Table starts on line",
    names: "Column names",
    rename_duplicates: "Repeated column names",
    ragged: "Rows of the wrong length",
    missing: "Cells that mean missing",
    decimal: "Decimal mark",
    case_sensitive: "Letter case in categories",
    kinds: "Kind",

    target: "Column to predict",
    preset: "Settings",
    cv_folds: "Folds",
    weight_column: "Row weights",
    monotone: "One-way effects",
    positive_class: "Class of interest",
    class_weight: "Balance the classes",
    sweep: "Sweep nodes against epochs",
    bias_variance: "Bias and variance",
    time_limit_seconds: "Time limit in seconds",
    include: "Add to the file",

    record: "Recording",
    id_column: "Column of ids",
    label_column: "Column of labels",
    since: "From",
    until: "Before",
    repeats: "For a repeated id",
  }),
);
const CHOICES = new Map(
  Object.entries({
    true: "Yes",
    false: "No",
    skip: "Skip them",
    pad: "Fill up short ones",
    ".": "Point: 1.5",
    ",": "Comma: 1,5",
  }),
);

const inWords = (name) =>
  name
    .replace(/^n_/, "")
    .replaceAll("_", " ")
    .replace(/^./, (first) => first.toUpperCase());

export const optionLabel = (name) => LABELS.get(name) ?? inWords(name);

export const choiceLabel = (choice) => CHOICES.get(`${choice}`) ?? inWords(`${choice}`);

const KNOWN = new Map([
  ...Object.values(OPTIONS.reading)
    .flatMap(({ choices = [] }) => choices)
    .map((choice) => [choice, choiceLabel(choice)]),
  ...DESCRIBED.map(([name]) => [name, inWords(name)]),
  ...LABELS,
]);

/** The label of an option, or of a reading option's value. Undefined for any other term. */
export const knownLabel = (term) => KNOWN.get(term);

/** Whether only reading the file again can set this option. A kind is corrected in place. */
export const needsReading = (name) => Object.hasOwn(OPTIONS.reading, name) && name !== "kinds";
