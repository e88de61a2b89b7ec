"""What is found after launch, from its JSON: scores, drift, comparisons and outcomes."""

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import local_time, percent
from wagwalsh.display.blocks import Blocks, Heading, Message, Table, Text, omitted, warnings
from wagwalsh.display.measures import (
    MAX_CLASSES,
    MAX_CLASSES_ACROSS,
    MEASURES,
    MIN_ERROR,
    metrics_row,
    metrics_table,
    rule,
    with_error,
)

MAX_DRIFTED_COLUMNS = 50
MAX_WARNINGS = 20
_SEGMENT_MEASURES = ("accuracy", "auc", "log_loss")
_UNMATCHED = {
    "without_id": "without an id",
    "blank": "blank",
    "unknown_class": "of no known class",
    "conflicting": "in conflict",
    "repeated": "repeated",
    "not_answered": "never answered",
    "without_label": "without a label",
}


def scores(result: Json) -> Blocks:
    yield Text(
        f"Scored {result['n_rows']:,} rows, {result['n_rows_with_warnings']:,} with warnings."
    )
    yield from rule(result["decision"])
    counts = sorted(result["label_counts"].items(), key=lambda entry: -entry[1])
    yield Table.of([{"Label": label, "Rows": f"{n:,}"} for label, n in counts[:MAX_CLASSES]])
    yield from omitted(len(counts), MAX_CLASSES, "class", "classes")
    if result["metrics"]:
        yield Heading("Against the table's own labels")
        yield metrics_table(result["metrics"])
    if result["segments"]:
        yield Heading(f"By {result['by']}")
        yield _segments(result)
    if explained := result["contributions"]:
        yield Text(f"The file's reasons and contributions are toward {explained['toward']}.")
    yield from warnings(result["warnings"], MAX_WARNINGS)


def _segments(result: Json) -> Table:
    labels = result["label_counts"] if len(result["label_counts"]) <= MAX_CLASSES_ACROSS else ()
    keys = _SEGMENT_MEASURES if result["metrics"] else ()
    return Table.of(
        [
            {"Value": segment["value"] or "(missing)", "Rows": f"{segment['n_rows']:,}"}
            | {f"As {c}": percent(segment["label_counts"][c] / segment["n_rows"]) for c in labels}
            | {MEASURES[key].title: with_error(segment["metrics"], key) for key in keys}
            for segment in result["segments"]
        ]
    )


def drift(found: Json) -> Blocks:
    if "since" in found:
        yield Text(f"Traffic to {found['model_id']} since {local_time(found['since'])}")
    yield Text(found["summary"], strong=True)
    if drifted := [column for column in found["columns"] if column["drifted"]]:
        yield Table.of(
            [
                {
                    "Column": column["name"],
                    "Importance": percent(column["importance"]),
                    "Distance": f"{column['distance']:.2f}",
                    "Change": column["change"],
                }
                for column in drifted[:MAX_DRIFTED_COLUMNS]
            ]
        )
        yield from omitted(len(drifted), MAX_DRIFTED_COLUMNS, "column", "columns")
    if expected := found["expected_accuracy"]:
        yield Table.of(
            [
                {"Label": c["label"], "Held out": percent(c["training"]), "Now": percent(c["now"])}
                for c in found["predictions"]["classes"]
            ]
        )
        yield Text(
            f"Expected accuracy is {percent(expected['value'])}, against "
            f"{percent(expected['held_out'])} held out. {expected['caveat']}"
        )


def comparison(result: Json) -> Blocks:
    """Each model beside the first."""
    models = result["models"]
    first, keys = models[0], list(models[0]["metrics"]["standard_errors"])
    headings = ["Model", *(MEASURES[key].title for key in keys)]
    groups = f", in groups by {result['group_column']}" if result["group_column"] else ""
    yield Text(f"Compared on {result['n_rows']:,} labelled rows{groups}. ± is one standard error.")
    for model in models:
        yield from rule(model["decision"], f"The label of {model['name']}")
    rows = [[m["name"], *(with_error(m["metrics"], key) for key in keys)] for m in models]
    yield Table([headings, *rows])
    yield Heading(f"Differences from {first['name']}, on the same rows")
    pairs = zip(models[1:], result["differences"], strict=False)
    rows = [[model["name"], *(_difference(pair, key) for key in keys)] for model, pair in pairs]
    yield Table([headings, *rows])
    best = [model["name"] for model in models if model["model_id"] == result["best_model_id"]]
    yield Heading(f"Best: {best[0]}" if best else "No clear winner")
    yield Message(result["reason"])
    yield from warnings(result["warnings"], MAX_WARNINGS)


def _difference(pair: Json, key: str) -> str | None:
    """With a digit more than the metric has."""
    if pair[key] is None:
        return None
    style = ".2%" if MEASURES[key].style is percent else ".4f"
    gap, error = f"{pair[key]['difference']:+{style}}", pair[key]["standard_error"]
    return f"{gap} ± {error:{style}}" if error > MIN_ERROR else gap


def outcomes(result: Json) -> Blocks:
    yield Text(
        f"Matched {result['n_matched']:,} of {result['n_answers']:,} recorded answers, "
        f"with a table of {result['n_labels']:,} labels."
    )
    for noun in ("labels", "answers"):
        counts = result[f"unmatched_{noun}"]
        if parts := [f"{n:,} {_UNMATCHED[reason]}" for reason, n in counts.items() if n]:
            yield Text(f"{noun.capitalize()} left out: {', '.join(parts)}.")
    if result["metrics"]:
        yield Heading("What was really answered")
        yield metrics_table(result["metrics"])
        yield Heading(f"By {result['period']}")
        yield Table.of(
            [{"From": p["start"]} | metrics_row(p["metrics"]) for p in result["by_period"]]
        )
        yield Heading("By model")
        yield Table.of(
            [{"Model": m["model_id"]} | metrics_row(m["metrics"]) for m in result["by_model"]]
        )
    if result["dataset_id"]:
        yield Text(f"The labelled rows are the dataset {result['dataset_id']}.")
    yield from warnings(result["warnings"], MAX_WARNINGS)
