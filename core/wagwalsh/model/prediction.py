"""The declared shape of one row's answer."""

from pydantic import BaseModel, Field

from wagwalsh.common.notices import Notice
from wagwalsh.model.decision import Decision


class MemberVote(BaseModel):
    """What one stored member says of a row."""

    index: int = Field(description="Its place among all trained members, pruned ones included.")
    classes: list[str] = Field(description="The side that it chose.")
    confidence: float = Field(description="Its own probability of that side.")
    weight: float = Field(description="Its share of the vote.")


class Interval(BaseModel):
    """A model trained on as many other rows would give the label a probability in this range, on
    about nine rows in ten."""

    low: float
    high: float


class ConformalSet(BaseModel):
    """Holds the true class for about `coverage` of the rows of each class, or more."""

    coverage: float
    labels: list[str] = Field(description="Likeliest first. Always includes the row's label.")


class ColumnContribution(BaseModel):
    column: str
    contribution: float = Field(description="In log odds. Positive is toward the label.")


class Contributions(BaseModel):
    """`base` plus every contribution is ln(P(label) / P(against))."""

    against: str = Field(description="The likeliest class other than the label.")
    base: float = Field(description="The log odds of the average training row.")
    exact: bool = Field(description="False where the sum is shared out by sampling column orders.")
    columns: list[ColumnContribution] = Field(description="Every column, largest effect first.")


class Prediction(BaseModel):
    """The answer for one row. The optional parts appear when `include` names them."""

    label: str
    confidence: float = Field(description="The probability of the label.")
    probabilities: dict[str, float] = Field(description="By class. They sum to 1.")
    warnings: list[Notice] = Field(description="Empty cells and values unlike those in training.")
    decision: Decision | None = Field(
        default=None, description="Present when a threshold or class weights chose the label."
    )
    members: list[MemberVote] | None = None
    agreement: float | None = Field(
        default=None, description="Of the members asked about the label, the share on its side."
    )
    interval: Interval | None = None
    conformal: ConformalSet | None = None
    contributions: Contributions | None = None
