"""The work of an outcomes job, in two passes over what was recorded: the ids, then the rows."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from wagwalsh.common.arrays import Indices
from wagwalsh.common.progress import Progress
from wagwalsh.ensembles.metrics import Summary
from wagwalsh.model.model import Model
from wagwalsh.replies.outcomes import OutcomesResult, UnmatchedAnswers
from wagwalsh.tables.options import ReadLimits
from wagwalsh.tables.table import Table
from wagwalsh_service.outcomes import findings
from wagwalsh_service.outcomes.classes import Classes
from wagwalsh_service.outcomes.labelled_rows import LabelledRows
from wagwalsh_service.outcomes.late_labels import LateLabels
from wagwalsh_service.outcomes.matching import Matches
from wagwalsh_service.outcomes.measuring import Matched
from wagwalsh_service.outcomes.schemas import OutcomesCreate
from wagwalsh_service.recording.batches import Answers, Recorded, Row, read_rows


def join(
    table: Table,
    options: OutcomesCreate,
    recorded: Recorded,
    model: Model,
    held_out: Mapping[str, Summary],
    rows_file: Path,
    limits: ReadLimits,
    progress: Progress,
) -> tuple[OutcomesResult, Table | None]:
    """The result, and the labelled rows if there are any. `model` is the alias's present one."""
    # Both are settled at submission.
    id_column, label_column = str(options.id_column), str(options.label_column)
    info = model.info
    late = LateLabels(table, id_column, label_column)
    matches = Matches(recorded, late.numbers, options.repeats, progress)
    classes = Classes(info.classes, late.column)
    places = {model_id: classes.place(names) for model_id, names in matches.classes.items()}
    settled = late.settle(classes.code, matches.counts > 0)
    positions, ids = matches.chosen(settled.codes)

    n_matched = len(ids)
    positive = info.decision.positive_class or info.report.calibration.label
    matched = Matched(
        classes.names,
        None if positive is None else classes.names.index(positive),
        list(places),
        labels=settled.codes[ids],
        predicted=np.zeros(n_matched, np.int64),
        probabilities=np.zeros((n_matched, len(classes.names))),
        ids=ids,
        times=np.zeros(n_matched),
        models=np.zeros(n_matched, np.int64),
    )
    with rows_file.open("wb") as file:
        rows = LabelledRows(file, model, recorded.id_column, label_column, classes.names)
        for n, (answers, offset, row) in enumerate(_rows_at(recorded, positions, progress)):
            place = places[answers.model_id]
            matched.predicted[n] = place[answers.labels[offset]]
            matched.probabilities[n, place] = answers.probabilities[offset]
            matched.times[n] = answers.at
            matched.models[n] = matched.model_ids.index(answers.model_id)
            rows.write(row, classes.names[matched.labels[n]])

    progress("saving the labelled rows", 0, 0)
    labelled_table = rows.read(rows_file, limits) if n_matched else None
    progress("measuring", 0, 0)
    labelled = matches.counts[settled.codes >= 0]
    period = options.period or matched.usual_period()
    result = OutcomesResult(
        dataset_id=None,
        n_labels=late.n_rows,
        n_answers=matches.n_answers,
        n_matched=n_matched,
        unmatched_labels=settled.unmatched,
        unmatched_answers=UnmatchedAnswers(
            without_id=matches.n_without_id,
            without_label=matches.n_answers - matches.n_without_id - int(labelled.sum()),
            repeated=int(labelled.sum()) - n_matched,
        ),
        classes=classes.names,
        metrics=matched.metrics() if n_matched else None,
        period=period,
        by_period=matched.by_period(period),
        by_model=matched.by_model(held_out),
        warnings=[],
    )
    unanswered = late.examples(np.flatnonzero((settled.codes >= 0) & (matches.counts == 0)))
    result.warnings = [
        *findings.of_metrics(result, len(info.classes)),
        *findings.of_labels(settled, label_column),
        *findings.of_ids(result, recorded.id_column, unanswered, list(matches.others)),
        *findings.of_repeats(int((labelled > 1).sum()), options.repeats),
        *rows.warnings(),
    ]
    return result, labelled_table


def _rows_at(
    recorded: Recorded, positions: Indices, progress: Progress
) -> Iterator[tuple[Answers, int, Row]]:
    """The row at each rising position, with its batch's answers and its place among them."""
    wanted = map(int, positions)
    position = next(wanted, None)
    for start, answers, body in recorded.batches(progress, "collecting rows"):
        if position is None:
            return
        rows = None
        while position is not None and (offset := position - start) < len(answers.labels):
            rows = rows or read_rows(body)
            yield answers, offset, rows[offset]
            position = next(wanted, None)
