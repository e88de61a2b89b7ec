"""A model in words and tables, from the JSON of its `ModelInfo`."""

from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import counted, percent, quoted
from wagwalsh.display.blocks import Blocks, Heading, Table, Text, omitted, warnings
from wagwalsh.display.measures import (
    MAX_CLASSES,
    MAX_CLASSES_ACROSS,
    decimal,
    metrics_row,
    metrics_table,
    rule,
)
from wagwalsh.display.studies import walsh_studies

MAX_COLUMNS = 10
SUMMARY_COLUMNS = 3
SUMMARY_WARNINGS = 5


def summary(model: Json) -> Blocks:
    """The start and the end of `full_report`."""
    yield from introduction(model)
    yield from held_out(model)
    yield from columns(model, SUMMARY_COLUMNS)
    doubts, left_out = split_warnings(model)
    yield from warnings([*doubts, *left_out], SUMMARY_WARNINGS)


def full_report(model: Json) -> Blocks:
    """The warnings come last, where a terminal keeps them in view."""
    yield from introduction(model)
    yield from choice(model)
    yield from held_out(model)
    yield from classes(model)
    yield from other_rows(model)
    yield from columns(model)
    yield from walsh_studies(model)
    yield from warnings(model["warnings"])


def introduction(model: Json) -> Blocks:
    known_as = f" ({', '.join(model['aliases'])})" if model.get("aliases") else ""
    name = f"{model['id']}{known_as}" if "id" in model else f"of {quoted(model['target'])}"
    yield Text(f"Model {name}", strong=True)
    yield Text(
        f"{model['algorithm']} with {counted(model['n_members'], 'member')}, "
        f"trained on {model['provenance']['n_rows']:,} rows, "
        f"predicts {model['target']} from {counted(len(model['features']), 'column')}."
    )
    yield from rule(model["decision"])
    yield Text(_verdict(model))


def _verdict(model: Json) -> str:
    accuracy, baseline = model["metrics"]["accuracy"], model["metrics"]["baseline_accuracy"]
    excuse = ""
    if accuracy <= baseline:
        standing = "no better than"
        if model["decision"]["threshold"] is not None or model["decision"]["class_weight"]:
            excuse = " Its rule may give up accuracy on purpose: see recall and precision by class."
    elif any(notice["code"] == "no_better_than_baseline" for notice in model["warnings"]):
        standing = "no clear gain on"
    else:
        standing = f"{100 * (accuracy - baseline):.1f} points better than"
    return (
        f"It is right on {percent(accuracy)} of {model['metrics']['n_rows']:,} held-out rows, "
        f"which is {standing} always answering the commonest class.{excuse}"
    )


def choice(model: Json) -> Blocks:
    if auto := model["report"]["auto"]:
        yield Text(f"auto: {auto['reason']}")


def split_warnings(model: Json) -> tuple[list[Json], list[Json]]:
    """Those that bear on the figures, and those that only name a column that was left out."""
    left_out = [notice for notice in model["warnings"] if notice["code"] == "column_left_out"]
    return [notice for notice in model["warnings"] if notice["code"] != "column_left_out"], left_out


def held_out(model: Json) -> Blocks:
    validation = model["report"]["validation"]
    by = "" if validation["column"] is None else f" by {validation['column']}"
    rows = f"new values of {validation['column']}" if validation["seen"] else "held-out rows"
    yield Heading(f"On {rows} ({validation['n_folds']} {validation['method']} folds{by})")
    yield metrics_table(model["metrics"])


def classes(model: Json) -> Blocks:
    entries, matrix = model["metrics"]["per_class"], model["metrics"]["confusion_matrix"]
    labels = [f"As {label}" for label in model["classes"] if len(entries) <= MAX_CLASSES_ACROSS]
    rows: list[list[object]] = [["Class", "Rows", "Precision", "Recall", *labels]]
    for entry, answers in zip(entries[:MAX_CLASSES], matrix, strict=False):
        shares = percent(entry["precision"]), percent(entry["recall"])
        rows.append([entry["label"], entry["support"], *shares, *answers[: len(labels)]])
    yield Table(rows)
    yield from omitted(len(entries), MAX_CLASSES, "class", "classes")


def other_rows(model: Json) -> Blocks:
    """The headline's figures, beside those of rows that were held out in other ways."""
    validation = model["report"]["validation"]
    seen, latest, periods = validation["seen"], validation["latest"], validation["periods"]
    headline = f"New values of {validation['column']}" if seen else "All held-out rows"
    rows = [(headline, model["metrics"])]
    if seen:
        rows.append((f"Values of {seen['column']} already seen", seen["metrics"]))
    if unseen := validation["unseen"]:
        rows.append((f"New values of {unseen['column']}", unseen["metrics"]))
    if latest:
        rows.append((f"Latest by {latest['column']}: {_span(latest)}", latest["metrics"]))
    rows += [(_span(period), period["metrics"]) for period in periods or ()]
    if len(rows) > 1:
        yield Heading(f"By period of {validation['column']}" if periods else "Beside other rows")
        yield Table.of([{"Measured on": title} | metrics_row(figures) for title, figures in rows])


def _span(period: Json) -> str:
    return f"{period['start']} to {period['end']}"


def columns(model: Json, most: int = MAX_COLUMNS) -> Blocks:
    yield Heading("Columns that matter most")
    yield Table.of(
        [
            {"Column": entry["column"], "Log loss added by shuffling": decimal(entry["importance"])}
            for entry in model["report"]["importance"][:most]
        ]
    )
