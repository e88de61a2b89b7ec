"""The shapes of what training measures. Everything is measured on held-out rows."""

from typing import Any, Literal

from pydantic import Field

from wagwalsh.common.records import Count, Record, Share
from wagwalsh.ensembles.metrics import Summary
from wagwalsh.model.algorithms import Algorithm
from wagwalsh.wagging.history import TrainingHistory
from wagwalsh.walsh.results import BiasVariance, Sweep, VoteErrors, WeightingEffect


class RocCurve(Record):
    """One class against the rest, as three lists of equal length."""

    label: str
    false_positive_rate: list[Share]
    true_positive_rate: list[Share]
    threshold: list[float | None] = Field(description="The probability that gives each point.")


class OperatingPoint(Record):
    """What one threshold does on the held-out rows. Shares are of all the rows, by weight."""

    threshold: float
    flagged: float = Field(description="The share whose probability is at least `threshold`.")
    false_positives: float = Field(description="The share that is flagged, and of another class.")
    false_negatives: float = Field(description="The share that is of the class, and not flagged.")
    precision: float | None = Field(description="Null if no row is flagged.")
    recall: float | None = Field(description="Null if no row is of the class.")


class TradeOff(Record):
    """What each threshold on one class would do."""

    positive_class: str
    points: list[OperatingPoint] = Field(
        description="From the highest threshold down: each hundredth, and those that flag each "
        "hundredth of the rows."
    )


class CalibrationCurve(Record):
    """Stated probability against observed frequency, in up to ten bins of equal width."""

    label: str | None = Field(description="The class described; null for each row's likeliest.")
    predicted: list[float] = Field(description="The mean stated probability in each bin.")
    observed: list[Share] = Field(description="How often that class was the true one.")
    n_rows: list[Count] = Field(description="Rows in each bin.")
    error: float = Field(description="The mean gap between the two, weighted by rows.")


class ColumnImportance(Record):
    """What the model loses when a column's cells are taken from other rows."""

    column: str
    importance: float = Field(description="The rise in held-out log loss. Near 0 means no use.")
    standard_error: float


class Period(Record):
    """The rows of a span of time, as predicted by a model of earlier rows alone."""

    column: str = Field(description="The column that puts the rows in order.")
    start: str = Field(description="Its first date in ISO 8601, or its least number.")
    end: str = Field(description="Its last.")
    metrics: Summary


class ByValue(Record):
    """Rows whose value in one column training had met, or had not."""

    column: str
    metrics: Summary


class Validation(Record):
    """How rows were held out, and what other ways of doing so give."""

    method: Literal["stratified", "group", "time"]
    column: str | None = Field(
        description="The group or time column: the job's, or one found to say who a row is about."
    )
    n_folds: Count
    fold_accuracy: list[Share]
    periods: list[Period] | None = Field(default=None, description="By time: each fold's.")
    seen: ByValue | None = Field(
        default=None,
        description="Subjects that training had met, where the job found the group column itself.",
    )
    unseen: ByValue | None = Field(
        default=None,
        description="The same held-out rows, each as if its value were new, where the model "
        "leans on a column of many values that rows were not held out by.",
    )
    latest: Period | None = Field(
        default=None,
        description="The latest fifth of the rows, where the model reads a date and the job has no "
        "`time_column`.",
    )


class ComparedCandidate(Record):
    """One algorithm that `auto` tried."""

    algorithm: Algorithm
    params: dict[str, Any] = Field(description="Where it departs from the algorithm's defaults.")
    chosen: bool
    n_folds: Count = Field(description="The folds that its members left out, one each.")
    log_loss: float = Field(description="Of each row, by the members that left it out.")
    accuracy: Share = Field(description="On the same rows.")
    excess_log_loss: float = Field(description="Less the chosen one's, on the same rows.")
    excess_standard_error: float = Field(description="Of that paired difference.")


class Comparison(Record):
    """What `auto` compared. These figures made the choice, so `metrics` is the fairer guide."""

    candidates: list[ComparedCandidate]
    reason: str = Field(description="Why the chosen one won.")
    fold_choices: list[Count] = Field(
        description="For each fold behind `metrics`, the candidate chosen without its rows."
    )


class MemberAccuracy(Record):
    """Single members on held-out rows, each on its own question, averaged over the folds."""

    high: Share
    low: Share
    mean: Share


class Report(Record):
    """Everything measured beyond the headline metrics."""

    validation: Validation
    roc: list[RocCurve] = Field(description="The positive class's, or one for each of many.")
    calibration: CalibrationCurve
    importance: list[ColumnImportance] = Field(description="Most important first.")
    members: MemberAccuracy | None = Field(description="Null if no fold had two classes to learn.")
    auto: Comparison | None = Field(default=None, description="Set when `auto` chose the model.")
    votes: VoteErrors | None = Field(default=None, description="Set for a Walsh model.")
    weighting: WeightingEffect | None = Field(default=None, description="Likewise.")
    sweep: Sweep | None = Field(default=None, description="Set when the job asked for it.")
    bias_variance: BiasVariance | None = Field(default=None, description="Likewise.")
    history: TrainingHistory | None = Field(default=None, description="Set for a wagged model.")
