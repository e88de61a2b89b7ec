"""Live drift on the wire."""

from datetime import datetime

from pydantic import BaseModel, Field

from wagwalsh.model.drift.report import Drift


class TrafficPeriod(BaseModel):
    """The answers of one part of the window."""

    start: datetime
    n_rows: int
    label_shares: dict[str, float] = Field(description="By class. Empty without rows.")
    expected_accuracy: float | None


class LiveDrift(Drift):
    """How the rows that a model has lately answered, on all replicas, differ from training."""

    model_id: str
    since: datetime = Field(description="The start of the window.")
    periods: list[TrafficPeriod] = Field(description="The window in up to 48 parts, oldest first.")
