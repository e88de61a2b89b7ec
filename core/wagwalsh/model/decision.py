"""From probabilities to a label."""

from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from wagwalsh.common.arrays import Doubles, Indices
from wagwalsh.common.records import Record, Share
from wagwalsh.ensembles.graph import Graph


class ThresholdChoice(BaseModel):
    """A threshold, or what to work one out from: a share of rows, or both costs."""

    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"positive_class": "yes", "top_share": 0.1}]},
    )

    positive_class: str = Field(description="The class to flag.")
    threshold: Share | None = Field(
        default=None, description="Answer that class exactly when its probability is at least this."
    )
    top_share: float | None = Field(
        default=None, gt=0, le=1, description="Flag at most this share of rows, such as 0.1."
    )
    false_positive_cost: float | None = Field(
        default=None, gt=0, description="The cost of flagging a row of another class."
    )
    false_negative_cost: float | None = Field(
        default=None, gt=0, description="The cost of missing a row of that class."
    )

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        costs = self.false_positive_cost, self.false_negative_cost
        ways = self.threshold, self.top_share, costs[0]
        if costs.count(None) == 1 or ways.count(None) != 2:
            raise ValueError(
                "Give exactly one of `threshold`, `top_share`, or `false_positive_cost` together "
                "with `false_negative_cost`"
            )
        return self


class Decision(Record):
    """How the label is chosen. With neither threshold nor weights, it is the likeliest class."""

    # A rule that was ignored would give other labels.
    model_config = ConfigDict(extra="forbid")

    positive_class: str | None = Field(default=None, description="The class of interest.")
    threshold: Share | None = Field(
        default=None,
        description="The label is `positive_class` exactly when its probability is at least this.",
    )
    class_weight: dict[str, Annotated[float, Field(gt=0)]] | None = Field(
        default=None, description="The label has the highest probability times weight."
    )

    @model_validator(mode="after")
    def _check_rule(self) -> Self:
        if self.threshold is not None and (self.positive_class is None or self.class_weight):
            raise ValueError("a threshold needs a positive_class, and excludes class weights")
        return self

    @property
    def is_plain(self) -> bool:
        return self.threshold is None and self.class_weight is None

    def apply(self, probabilities: Doubles, classes: Sequence[str]) -> Indices:
        """Each row's class code."""
        scores = probabilities
        if self.threshold is not None:
            positive = classes.index(self.positive_class)
            scores = probabilities.copy()
            scores[:, positive] = np.where(scores[:, positive] >= self.threshold, np.inf, -np.inf)
        elif self.class_weight:
            scores = probabilities * [self.class_weight.get(name, 1.0) for name in classes]
        codes: Indices = scores.argmax(axis=1)
        return codes

    def add_to_graph(self, graph: Graph, probabilities: str, classes: Sequence[str]) -> str:
        """`apply`, as ONNX nodes."""
        scores = probabilities
        if self.threshold is not None:
            is_positive = np.array([name == self.positive_class for name in classes])
            reached = graph("GreaterOrEqual", probabilities, self.threshold)
            scores = graph("Where", is_positive, graph("Where", reached, 2.0, -1.0), probabilities)
        elif weights := self.class_weight:
            scores = graph("Mul", probabilities, [weights.get(name, 1.0) for name in classes])
        return graph("ArgMax", scores, axis=1, keepdims=0)
