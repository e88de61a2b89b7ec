"""What an outcomes job finds, on the wire."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel, Field

from wagwalsh.common.notices import Notice
from wagwalsh.display import results
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.ensembles.metrics import Metrics

Period = Literal["day", "week", "month"]


class UnmatchedLabels(BaseModel):
    """Rows of the table of labels that were not used. Each is counted once, for its first fault."""

    without_id: int = Field(description="The id is missing.")
    blank: int = Field(description="The label is missing.")
    unknown_class: int = Field(description="The label is no class of the alias's models.")
    conflicting: int = Field(description="Another row gives the same id another label.")
    repeated: int = Field(description="An earlier row gives the same id the same label.")
    not_answered: int = Field(description="No recorded answer has the id.")


class UnmatchedAnswers(BaseModel):
    """Recorded answers that were not measured."""

    without_id: int = Field(description="The row had no id.")
    without_label: int = Field(description="The table has no usable label for the id.")
    repeated: int = Field(description="Another answer for the same id was chosen, by `repeats`.")


class PeriodOutcomes(BaseModel):
    """The answers of one day, week or month."""

    start: date = Field(description="Its first day, in UTC. Weeks start on Monday.")
    metrics: Metrics


class ModelOutcomes(BaseModel):
    """The answers of one model."""

    model_id: str = Field(description="It may have been deleted since.")
    first_answered_at: datetime
    last_answered_at: datetime
    metrics: Metrics
    is_judged: bool = Field(
        description="Whether a fall was looked for. That takes 30 answers, labels of two classes, "
        "and a model that still exists."
    )
    fall: str | None = Field(description="How it did worse than in training, if it clearly did.")


class OutcomesResult(Displayed, BaseModel):
    """How right an alias's answers turned out to be."""

    kind: Literal["outcomes"] = Field(default="outcomes", description="Which result this is.")
    dataset_id: str | None = Field(
        description="A new dataset of the matched rows and their labels, or null with a warning."
    )
    n_labels: int = Field(description="Rows of the table of labels.")
    n_answers: int = Field(description="Answers recorded between `since` and `until`.")
    n_matched: int = Field(description="Answers that were given a label, and measured.")
    unmatched_labels: UnmatchedLabels
    unmatched_answers: UnmatchedAnswers
    classes: list[str] = Field(
        description="Those of the alias's model, then any that only its earlier models had."
    )
    metrics: Metrics | None = Field(
        description="Of the labels and probabilities that were really given. Null if none matched."
    )
    period: Period = Field(description="The length of each entry of `by_period`.")
    by_period: list[PeriodOutcomes] = Field(description="By the time of the answer, oldest first.")
    by_model: list[ModelOutcomes] = Field(description="In the order in which they first answered.")
    warnings: list[Notice]

    def _summary(self) -> Blocks:
        return results.outcomes(self.model_dump(mode="json"))
