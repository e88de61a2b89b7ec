"""The request and reply of a prediction."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from wagwalsh.model.decision import Decision
from wagwalsh.model.model import DEFAULT_COVERAGE, INCLUDES, Include
from wagwalsh.model.prediction import Prediction

Value = float | str | bool | None
Cell = Value | list[Value]
PositiveClass = Annotated[
    str | None, Field(description="The class that `threshold` applies to. By default, the model's.")
]
Threshold = Annotated[
    float | None,
    Field(
        ge=0,
        le=1,
        strict=True,
        description="Answer `positive_class` exactly when its probability is at least this.",
    ),
]


class PredictRequest(BaseModel):
    """Send either `rows`, or `columns` and `data`. Columns match by name."""

    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        json_schema_extra={
            "examples": [
                {"rows": [{"age": 34, "plan": "basic", "income": 2500}], "include": ["members"]},
                {"columns": ["age", "plan", "income"], "data": [[34, "basic", None]]},
            ]
        },
    )

    # The decoder checks the cells. pydantic would take ten times as long, with vaguer errors.
    rows: SkipValidation[list[dict[str, Cell | dict[str, Any]]] | None] = Field(
        default=None,
        description="One object per row, with every column of the model. null is a missing value. "
        "A column of choices or of several numbers takes a list. "
        "A nested object gives columns such as `address.city`. Other keys are ignored.",
    )
    columns: Annotated[list[str], Field(fail_fast=True)] | None = Field(
        default=None, description="The names of the columns of `data`, in any order."
    )
    data: SkipValidation[list[list[Cell]] | None] = Field(
        default=None, description="One list of values per row."
    )
    include: list[Include] = Field(
        default_factory=list,
        max_length=len(INCLUDES),
        description="Optional parts to add to each prediction.",
    )
    coverage: float = Field(
        default=DEFAULT_COVERAGE,
        gt=0,
        le=1,
        description="The share of rows whose `conformal` set should hold the true class.",
    )
    positive_class: PositiveClass = None
    threshold: Threshold = None
    strict: bool = Field(
        default=False, description="Refuse the request if any row would get a warning."
    )
    track_drift: bool = Field(
        default=True,
        description="Whether the rows count as live traffic in the model's drift. "
        "Send false with made-up rows. An alias records them either way.",
    )


class PredictResponse(BaseModel):
    """One prediction per row, in the order sent."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "model_id": "mdl_5f1c2a9e7b3d4c8a6e0f1b2d",
                    "predictions": [
                        {
                            "label": "no",
                            "confidence": 0.83,
                            "probabilities": {"no": 0.83, "yes": 0.17},
                            "warnings": [],
                        }
                    ],
                }
            ]
        }
    )

    model_id: str = Field(description="The model that answered.")
    decision: Decision | None = Field(
        default=None, description="Present when a threshold or class weights chose the labels."
    )
    predictions: list[Prediction]
