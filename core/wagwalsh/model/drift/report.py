"""The shape of a report on drift."""

from typing import Literal

from pydantic import Field

from wagwalsh.common.notices import Notice
from wagwalsh.common.records import Count, Record, Share
from wagwalsh.display import results
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed

DriftStatus = Literal["ok", "drifted", "too_few_rows", "no_reference"]
_DISTANCE = (
    "The largest change in the share of a value or range that is beyond chance, as Cohen's h: "
    "0 if there is none, small at 0.25, large at 0.8, and at most 3.14."
)


class BinShare(Record):
    """The share of rows that have some value, or are in some range."""

    label: str
    training: Share
    now: Share


class ColumnDrift(Record):
    """One column's values, beside those of training."""

    name: str
    distance: float = Field(description=_DISTANCE)
    drifted: bool = Field(description="Whether `distance` reaches 0.25, or the column is stuck.")
    change: str = Field(description="What changed, in words.")
    importance: Share = Field(description="Its share of the importance of all the columns.")
    bins: list[BinShare] = Field(description="For a plot. Only the first 20 columns have them.")


class PredictionDrift(Record):
    """The labels given under the model's own rule, beside those of its held-out rows."""

    distance: float = Field(description=_DISTANCE)
    drifted: bool
    change: str = Field(description="What changed, in words.")
    classes: list[BinShare] = Field(description="Each label's share.")


class ExpectedAccuracy(Record):
    """An estimate that needs no labels: the mean probability of the labels given."""

    value: Share
    held_out: Share = Field(description="The accuracy that training measured.")
    caveat: str = Field(description="What the estimate cannot see.")


class Drift(Displayed, Record):
    """How some rows, and the model's answers to them, differ from training."""

    status: DriftStatus
    summary: str = Field(description="The finding, in a sentence or two.")
    n_rows: Count
    columns: list[ColumnDrift] = Field(
        description="Drifted ones first, then by `importance` times `distance`, then by importance."
    )
    predictions: PredictionDrift | None = Field(description="Null without rows.")
    expected_accuracy: ExpectedAccuracy | None = Field(description="Null without rows.")

    def _summary(self) -> Blocks:
        return results.drift(self.model_dump(mode="json"))

    def warnings(self) -> list[Notice]:
        """A model with no reference for its columns can still see its labels drift."""
        found = self.status == "drifted" or (self.predictions and self.predictions.drifted)
        return [Notice(code="drift", message=self.summary)] if found else []
