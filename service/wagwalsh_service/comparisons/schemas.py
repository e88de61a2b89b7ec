"""Comparisons on the wire."""

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.ensembles.metrics import MetricName
from wagwalsh.tables.scoring.comparison import MAX_MODELS
from wagwalsh_service.jobs.schemas import EXAMPLE_DATASET, TimeLimit


class ComparisonCreate(BaseModel):
    """A request to score the labelled rows of a dataset with each of several models."""

    model_config = ConfigDict(
        extra="forbid",
        json_schema_extra={
            "examples": [{"dataset_id": EXAMPLE_DATASET, "models": ["champion", "challenger"]}]
        },
    )

    dataset_id: str = Field(description="A table with labels, which no model has learned from.")
    models: list[str] = Field(
        min_length=2,
        max_length=MAX_MODELS,
        description="Ids or aliases of models with the same target and classes.",
    )
    metric: MetricName = Field(
        default="log_loss",
        description="What decides the best model. Only the accuracies depend on a threshold.",
    )
    group_column: str | None = Field(
        default=None,
        description="Rows that share this column's value count as one in the standard errors. "
        "By default, the column that a model was validated by.",
    )
    time_limit_seconds: TimeLimit = None
