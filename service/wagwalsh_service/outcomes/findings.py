"""An outcomes job's warnings."""

from collections.abc import Iterator

from wagwalsh.common.messages import counted, listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.replies.outcomes import OutcomesResult
from wagwalsh_service.outcomes.late_labels import Settled
from wagwalsh_service.outcomes.schemas import Repeats


def of_labels(settled: Settled, column: str) -> Iterator[Notice]:
    unmatched = settled.unmatched
    if unmatched.blank:
        message = f"Left out {counted(unmatched.blank, 'row')} with no label in {quoted(column)}."
        yield Notice(code="missing_labels", message=message, column=column)
    if unmatched.unknown_class:
        message = (
            f"Left out {counted(unmatched.unknown_class, 'row')} whose label in {quoted(column)} "
            f"is no class of the model, such as {listed(settled.unknown[:5])}."
        )
        yield Notice(code="unknown_labels", message=message, column=column)
    if unmatched.conflicting:
        message = (
            f"Left out {counted(unmatched.conflicting, 'row')} whose id has more than one label, "
            f"such as {listed(settled.conflicting)}. If they are the labels of different periods, "
            "join each period's table with `since` and `until`."
        )
        yield Notice(code="conflicting_labels", message=message, column=column)


def of_ids(
    result: OutcomesResult, id_column: str, unanswered: list[str], unlabelled: list[str]
) -> Iterator[Notice]:
    """The lists have examples of the ids that are only in the table, and only recorded."""
    if not result.n_answers:
        message = (
            "No answers are recorded for this time. An alias records only while `record` is on, "
            "only what is asked of it by its name, and keeps that for its `days`."
        )
        yield Notice(code="nothing_recorded", message=message)
        return
    if n_rows := result.unmatched_answers.without_id:
        message = f"{counted(n_rows, 'recorded row')} had no id in {quoted(id_column)}."
        yield Notice(code="rows_without_id", message=message, column=id_column)
    if n_ids := result.unmatched_labels.not_answered:
        message = f"No answer is recorded for {counted(n_ids, 'id')}, such as {listed(unanswered)}."
        if unlabelled:
            message += f" Recorded ids that have no label include {listed(unlabelled)}."
        yield Notice(code="ids_not_answered", message=message, column=id_column)


def of_repeats(n_ids: int, repeats: Repeats) -> Iterator[Notice]:
    if n_ids:
        used = "Every answer" if repeats == "all" else f"Only the {repeats} answer"
        message = (
            f"{counted(n_ids, 'id')} got more than one answer. {used} for each is measured. "
            "Choose with `repeats`, or with `since` and `until`, so that no answer counts that "
            "was given once the outcome was known."
        )
        yield Notice(code="repeated_answers", message=message)


def of_metrics(result: OutcomesResult, n_classes: int) -> Iterator[Notice]:
    if result.metrics is None:
        return
    if others := result.classes[n_classes:]:
        message = (
            f"Earlier models of the alias had other classes: {listed(others)}. A model counts as "
            "giving no chance to a class that it lacks, so read the metrics by model."
        )
        yield Notice(code="other_classes", message=message)
    found = [entry.label for entry in result.metrics.per_class if entry.support]
    if len(found) == 1:
        message = (
            f"Every matched label is {quoted(found[0])}. An id that the table does not list is "
            "left out, and not taken for another class, so list those too."
        )
        yield Notice(code="one_class", message=message)
    for entry in result.by_model:
        if entry.fall:
            message = f"Model {entry.model_id} did worse than on its held-out rows: {entry.fall}."
            yield Notice(code="worse_than_training", message=message)
