"""Datasets, models and jobs, written out for a person."""

import json
from collections.abc import Callable

from wagwalsh_service.cli.display import (
    Json,
    heading,
    local_time,
    note,
    percent,
    print_grid,
    print_table,
    print_warnings,
    say,
)
from wagwalsh_service.cli.flags import with_flags
from wagwalsh_service.cli.following import outlook

MAX_CLASSES = 30
MAX_MATRIX_CLASSES = 10
MAX_COLUMNS = 10
MAX_SAMPLE = 24
VOTES = ("maj", "w1d", "w1p", "ada", "lin")
_decimal: Callable[[float], str] = "{:.3f}".format
_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "accuracy": ("Accuracy", percent),
    "baseline_accuracy": ("Always the commonest class", percent),
    "balanced_accuracy": ("Balanced accuracy", percent),
    "auc": ("AUC", _decimal),
    "average_precision": ("Average precision", _decimal),
    "log_loss": ("Log loss", _decimal),
}
_SEGMENT_MEASURES = ("accuracy", "auc", "log_loss")


def note_reading(dataset: Json) -> None:
    """What to see before a job starts. The job names what it leaves out or cannot settle."""
    note(_reading_summary(dataset))
    later = "column_left_out", "ambiguous_column"
    print_warnings([each for each in dataset["warnings"] if each["code"] not in later])


def without_noted(result: Json, dataset: Json) -> Json:
    """A job's result repeats what reading skipped, which `note_reading` has shown."""
    return result | {"warnings": [w for w in result["warnings"] if w not in dataset["warnings"]]}


def _reading_summary(dataset: Json) -> str:
    reading = dataset["reading"]
    how = [
        reading.get("zip_member"),
        reading.get("workbook") or reading["format"],
        reading["encoding"],
    ]
    how += [f"{key} {reading[key]!r}" for key in ("separator", "sheet") if reading[key]]
    how += ["decimal comma"] * (reading["decimal"] == ",") + ["no header"] * (not reading["header"])
    if reading["non_ascii_samples"]:
        how.append(f"with words such as {reading['non_ascii_samples'][0]!r}")
    return (
        f"{dataset['name']}: {dataset['n_rows']:,} rows, {dataset['n_columns']:,} columns "
        f"({', '.join(filter(None, how))})."
    )


def print_dataset(dataset: Json) -> None:
    say(f"Dataset {dataset['id']}", bold=True)
    say(_reading_summary(dataset))
    say()
    print_table(
        [
            {
                "Column": column["name"],
                "Kind": _kind(column),
                "Missing": f"{column['n_missing']:,}",
                "Distinct": f"{column['n_distinct']:,}",
                "Values": _values(column),
            }
            for column in dataset["columns"]
        ]
    )
    print_warnings(dataset["warnings"])


def _kind(column: Json) -> str:
    use = "used if its words help" if column["left_out"] == "free_text" else "left out"
    notes = [note for note in (column["form"], column["left_out"] and use) if note]
    return f"{column['kind']} ({', '.join(notes)})" if notes else str(column["kind"])


def _values(column: Json) -> str:
    if column["minimum"] is None:
        return ", ".join(
            text if len(text) <= MAX_SAMPLE else f"{text[:MAX_SAMPLE]}..."
            for text in column["samples"][:3]
        )
    ends = column["minimum"], column["maximum"]
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)


def print_model(model: Json) -> None:
    """The model's warnings come last, where they stay in view."""
    metrics, report = model["metrics"], model["report"]
    known_as = f" ({', '.join(model['aliases'])})" if model["aliases"] else ""
    say(f"Model {model['id']}{known_as}", bold=True)
    say(
        f"{model['algorithm']} with {model['n_members']:,} members, "
        f"trained on {model['provenance']['n_rows']:,} rows, "
        f"predicts {model['target']} from {len(model['features']):,} columns."
    )
    if report["auto"]:
        say(f"auto: {report['auto']['reason']}")
    _print_decision(model["decision"])
    validation = report["validation"]
    by = "" if validation["column"] is None else f" by {validation['column']}"
    rows = f"new values of {validation['column']}" if validation["seen"] else "held-out rows"
    heading(f"On {rows} ({validation['n_folds']} {validation['method']} folds{by})")
    _print_metrics(metrics)
    _print_classes(metrics)
    _print_other_rows(metrics, validation)
    heading("Columns that matter most")
    print_table(
        [
            {"Column": entry["column"], "Log loss added by shuffling": f"{entry['importance']:.3f}"}
            for entry in report["importance"][:MAX_COLUMNS]
        ]
    )
    _print_walsh_studies(report, len(model["classes"]))
    if model["warnings"]:
        heading("Warnings")
        for warning in model["warnings"]:
            say(f"- {with_flags(warning['message'])}")


def _print_decision(decision: Json, subject: str = "The label") -> None:
    if decision["threshold"] is not None:
        say(
            f"{subject} is {decision['positive_class']} when its probability is at least "
            f"{decision['threshold']:g}."
        )
    elif weights := decision["class_weight"]:
        listed = ", ".join(f"{name}={weight:.3g}" for name, weight in weights.items())
        say(f"{subject} has the highest probability times weight: {listed}.")


def _print_metrics(metrics: Json) -> None:
    errors = metrics["standard_errors"]
    print_table(
        [
            {
                "Measure": title,
                "Value": style(metrics[key]),
                "Standard error": "" if errors.get(key) is None else style(errors[key]),
            }
            for key, (title, style) in _MEASURES.items()
            if metrics[key] is not None
        ]
    )


def _print_other_rows(metrics: Json, validation: Json) -> None:
    """The headline's figures, beside those of rows that were held out in other ways."""
    seen, latest, periods = validation["seen"], validation["latest"], validation["periods"]
    rows = [(f"New values of {validation['column']}" if seen else "All held-out rows", metrics)]
    if seen:
        rows.append((f"Values of {seen['column']} already seen", seen["metrics"]))
    if unseen := validation["unseen"]:
        rows.append((f"New values of {unseen['column']}", unseen["metrics"]))
    if latest:
        rows.append((f"Latest by {latest['column']}: {_span(latest)}", latest["metrics"]))
    rows += [(_span(period), period["metrics"]) for period in periods or ()]
    if len(rows) > 1:
        heading(f"By period of {validation['column']}" if periods else "Beside other rows")
        print_table([{"Measured on": title} | _summary(figures) for title, figures in rows])


def _span(period: Json) -> str:
    return f"{period['start']} to {period['end']}"


def _summary(metrics: Json) -> Json:
    return {
        "Rows": f"{metrics['n_rows']:,}",
        "Accuracy": percent(metrics["accuracy"]),
        "Baseline": percent(metrics["baseline_accuracy"]),
        "AUC": None if metrics["auc"] is None else f"{metrics['auc']:.3f}",
        "Log loss": f"{metrics['log_loss']:.3f}",
    }


def _print_classes(metrics: Json) -> None:
    classes = metrics["per_class"]
    matrix = metrics["confusion_matrix"]
    labels = [f"As {entry['label']}" for entry in classes]
    if len(classes) > MAX_MATRIX_CLASSES:
        labels = []
    rows: list[list[object]] = [["Class", "Rows", "Precision", "Recall", *labels]]
    for entry, answers in zip(classes[:MAX_CLASSES], matrix, strict=False):
        shares = percent(entry["precision"]), percent(entry["recall"])
        rows.append([entry["label"], entry["support"], *shares, *answers[: len(labels)]])
    say()
    print_grid(rows)
    _print_classes_left_out(len(classes))


def _print_classes_left_out(n_classes: int) -> None:
    if n_classes > MAX_CLASSES:
        say(f"--json has the other {n_classes - MAX_CLASSES:,} classes.")


def _print_walsh_studies(report: Json, n_classes: int) -> None:
    if votes := report["votes"]:
        # With more classes a member solves only a binary subproblem, so is not comparable.
        alone = ["base"] if n_classes == 2 else []
        heading(f"Held-out error of {'one member (BASE) and of ' if alone else ''}each vote")
        print_table([{vote.upper(): percent(votes[vote]) for vote in (*alone, *VOTES)}])
    if effect := report["weighting"]:
        _print_weighting(effect)
    if report["sweep"]:
        heading("Held-out error by hidden nodes and epochs")
        rows: dict[int, Json] = {}
        for cell in report["sweep"]["cells"]:
            row = rows.setdefault(cell["n_hidden"], {"Nodes": cell["n_hidden"]})
            row[f"Epoch {cell['epochs']}"] = percent(cell["error"])
        print_table(list(rows.values()))
    if split := report["bias_variance"]:
        heading(f"Bias and variance (Bayes estimate {percent(split['bayes']['error'])})")
        print_table(
            [
                {"Vote": vote} | {p.title(): percent(split[vote][p]) for p in ("bias", "variance")}
                for vote in ("majority", "weighted")
            ]
        )


def _print_weighting(effect: Json) -> None:
    heading("What the weighting bought")
    say(effect["summary"])
    losses = {
        "Weighted": "log_loss",
        "Plain": "plain_log_loss",
        "Best member": "best_member_log_loss",
    }
    print_table(
        [
            {
                f"{title} log loss": effect[key] and f"{effect[key]:.3f}"
                for title, key in losses.items()
            }
            | {"Effective members": f"{effect['effective_members']:.1f}"}
        ]
    )
    say()
    print_table(
        [
            {
                "Kind": kind["name"],
                "Hidden nodes": " x ".join(map(str, kind["hidden"])),
                "Epochs": kind["epochs"],
                "Members": kind["n_members"],
                "Weight": percent(kind["weight"]),
            }
            for kind in effect["kinds"]
        ]
    )


def print_job(job: Json) -> None:
    say(f"Job {job['id']}", bold=True)
    facts = {
        "Kind": job["kind"],
        "Status": job_status(job),
        "Stage": job["progress"]["stage"] if job["status"] == "running" else None,
        "Queued": local_time(job["created_at"]),
        "Dataset": job["dataset_id"],
        "Model": job["model_id"],
        "Options": json.dumps(
            {name: value for name, value in job["spec"].items() if value not in (None, {})},
            ensure_ascii=False,
        ),
        "Error": job["error"] and with_flags(job["error"]),
    }
    for name, fact in facts.items():
        if fact:
            say(f"{name:<9}{fact}")
    if job["result"]:
        say()
        _PRINT_RESULT[job["kind"]](job["result"])


def job_status(job: Json) -> str:
    done, total = job["progress"]["done"], job["progress"]["total"]
    share = f"{100 * done // total}%" if job["status"] == "running" and total else None
    facts = ", ".join(filter(None, [share, outlook(job)]))
    return f"{job['status']} ({facts})" if facts else str(job["status"])


def print_scores(result: Json) -> None:
    say(f"Scored {result['n_rows']:,} rows, {result['n_rows_with_warnings']:,} with warnings.")
    _print_decision(result["decision"])
    counts = sorted(result["label_counts"].items(), key=lambda entry: -entry[1])
    print_table([{"Label": label, "Rows": f"{n:,}"} for label, n in counts[:MAX_CLASSES]])
    _print_classes_left_out(len(counts))
    if result["metrics"]:
        heading("Against the table's own labels")
        _print_metrics(result["metrics"])
    if result["segments"]:
        _print_segments(result)
    if explained := result["contributions"]:
        say()
        say(f"The file's reasons and contributions are toward {explained['toward']}.")
    print_warnings(result["warnings"])


def _print_segments(result: Json) -> None:
    heading(f"By {result['by']}")
    labels = (
        list(result["label_counts"]) if len(result["label_counts"]) <= MAX_MATRIX_CLASSES else []
    )
    keys = _SEGMENT_MEASURES if result["metrics"] else ()
    print_table(
        [
            {"Value": segment["value"] or "(missing)", "Rows": f"{segment['n_rows']:,}"}
            | {f"As {c}": percent(segment["label_counts"][c] / segment["n_rows"]) for c in labels}
            | {_MEASURES[key][0]: _with_error(segment["metrics"], key) for key in keys}
            for segment in result["segments"]
        ]
    )


def _with_error(metrics: Json | None, key: str) -> str | None:
    if metrics is None or metrics[key] is None:
        return None
    style = _MEASURES[key][1]
    return f"{style(metrics[key])} ± {style(metrics['standard_errors'][key])}"


def print_comparison(result: Json) -> None:
    """Each model beside the first. `--json` has every pair."""
    models = result["models"]
    first, keys = models[0], list(models[0]["metrics"]["standard_errors"])
    titles = [_MEASURES[key][0] for key in keys]
    groups = f", in groups by {result['group_column']}" if result["group_column"] else ""
    say(f"Compared on {result['n_rows']:,} labelled rows{groups}. ± is one standard error.")
    for model in models:
        _print_decision(model["decision"], f"The label of {model['name']}")
    say()
    rows = [[m["name"], *(_with_error(m["metrics"], key) for key in keys)] for m in models]
    print_grid([["Model", *titles], *rows])
    heading(f"Differences from {first['name']}, on the same rows")
    pairs = zip(models[1:], result["differences"], strict=False)
    rows = [[model["name"], *(_difference(pair, key) for key in keys)] for model, pair in pairs]
    print_grid([["Model", *titles], *rows])
    best = [model["name"] for model in models if model["model_id"] == result["best_model_id"]]
    heading(f"Best: {best[0]}" if best else "No clear winner")
    say(with_flags(result["reason"]))
    print_warnings(result["warnings"])


def _difference(pair: Json, key: str) -> str | None:
    if pair[key] is None:
        return None
    style = ".2%" if _MEASURES[key][1] is percent else ".4f"
    return f"{pair[key]['difference']:+{style}} ± {pair[key]['standard_error']:{style}}"


_UNMATCHED = {
    "without_id": "without an id",
    "blank": "blank",
    "unknown_class": "of no known class",
    "conflicting": "in conflict",
    "repeated": "repeated",
    "not_answered": "never answered",
    "without_label": "without a label",
}


def print_outcomes(result: Json) -> None:
    say(
        f"Matched {result['n_matched']:,} of {result['n_answers']:,} recorded answers, "
        f"with a table of {result['n_labels']:,} labels."
    )
    for noun in ("labels", "answers"):
        counts = result[f"unmatched_{noun}"]
        if parts := [f"{n:,} {_UNMATCHED[reason]}" for reason, n in counts.items() if n]:
            say(f"{noun.capitalize()} left out: {', '.join(parts)}.")
    if result["metrics"]:
        heading("What was really answered")
        _print_metrics(result["metrics"])
        heading(f"By {result['period']}")
        print_table([{"From": p["start"]} | _summary(p["metrics"]) for p in result["by_period"]])
        heading("By model")
        print_table([{"Model": m["model_id"]} | _summary(m["metrics"]) for m in result["by_model"]])
        say()
        say(f"The labelled rows are the dataset {result['dataset_id']}.")
    print_warnings(result["warnings"])


_PRINT_RESULT = {
    "scoring": print_scores,
    "comparison": print_comparison,
    "outcomes": print_outcomes,
}
