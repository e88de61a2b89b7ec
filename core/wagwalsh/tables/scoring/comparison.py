"""Checks that models can be compared on a table, and the shape of what that finds."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from wagwalsh.common.messages import listed, quoted
from wagwalsh.common.notices import Notice
from wagwalsh.display import results
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.ensembles.metrics import MetricName, Metrics
from wagwalsh.errors import RowError
from wagwalsh.model.decision import Decision
from wagwalsh.model.model import Model
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.names import describe_absent, match_names
from wagwalsh.tables.profile import ColumnProfile, TableProfile
from wagwalsh.tables.scoring.result import check_scorable, find_named

MAX_MODELS = 10


class ComparedModel(BaseModel):
    """One model, on the rows that all were given."""

    model_id: str = Field(description="Its id.")
    name: str = Field(description="The id or alias that the request gave.")
    trained_on_dataset: bool | None = Field(
        description="Whether it was trained on this very file, which flatters it. Null if unknown."
    )
    decision: Decision = Field(description="Its own rule, which chose its labels.")
    metrics: Metrics


class Difference(BaseModel):
    """One model's metric less another's, on the same rows."""

    difference: float = Field(description="For log loss, below 0 is better. Otherwise above is.")
    standard_error: float = Field(description="Of that paired difference.")


class ModelPair(BaseModel):
    """The metrics of `model_id`, less those of `against`. What is undefined is null."""

    model_id: str = Field(description="The later of the two in the request.")
    against: str = Field(description="The id of the earlier.")
    log_loss: Difference
    accuracy: Difference
    balanced_accuracy: Difference
    auc: Difference | None
    average_precision: Difference | None


class ComparisonResult(Displayed, BaseModel):
    """Several models on the same labelled rows."""

    kind: Literal["comparison"] = Field(default="comparison", description="Which result this is.")
    best_model_id: str | None = Field(
        description="The model that beats every other by `metric`, beyond chance, if any does."
    )
    reason: str = Field(description="Why, in plain words.")
    metric: MetricName = Field(description="What decided.")
    n_rows: int = Field(description="The labelled rows that each model scored.")
    group_column: str | None = Field(
        description="Rows that share this column's value count as one in the standard errors."
    )
    models: list[ComparedModel] = Field(description="In the order of the request.")
    differences: list[ModelPair] = Field(description="For every pair of models.")
    warnings: list[Notice] = Field(
        description="Models that were trained on this file, rows left out, and unusual values."
    )

    def _summary(self) -> Blocks:
        return results.comparison(self.model_dump(mode="json"))


def check_comparable(models: Mapping[str, Model], profile: TableProfile) -> list[dict[str, int]]:
    """`check_scorable` for each of these models by name, which must all answer one question."""
    if not 2 <= len(models) <= MAX_MODELS:
        raise RowError(f"Compare 2 to {MAX_MODELS} models, not {len(models)}.", fields=["models"])
    (first_name, first), *others = models.items()
    for name, model in others:
        both = f"The models {quoted(first_name)} and {quoted(name)} cannot be compared"
        if not match_names([first.info.target], [model.info.target]):
            targets = f"{quoted(first.info.target)}, and the other {quoted(model.info.target)}"
            raise RowError(f"{both}: one predicts {targets}.", fields=["models"])
        if class_order(model, first.info.classes) is None:
            classes = f"{listed(first.info.classes)}, and the other {listed(model.info.classes)}"
            raise RowError(f"{both}: one has the classes {classes}.", fields=["models"])
    return [_labelled_positions(name, model, profile) for name, model in models.items()]


def _labelled_positions(name: str, model: Model, profile: TableProfile) -> dict[str, int]:
    try:
        positions = check_scorable(model.schema, profile)
    except RowError as error:
        raise RowError(f"The model {quoted(name)} cannot score the table. {error}") from None
    if (target := model.info.target) not in positions:
        spare = [found for j, found in enumerate(profile.names) if j not in positions.values()]
        raise RowError(
            f"A comparison needs labels, and the table lacks {describe_absent([target], spare)}."
        )
    labels = profile.columns[positions[target]]
    if labels.n_missing == profile.n_rows and not labels.possible_labels:
        raise RowError(f"A comparison needs labels, and the column {quoted(labels.name)} is empty.")
    return positions


def class_order(model: Model, classes: Sequence[str]) -> list[int] | None:
    """The model's code for each of these classes, however spelled. None if it has other ones."""
    index = CategoryIndex(model.info.classes)
    codes = [code for name in classes if (code := index.find(name)) is not None]
    return codes if len(set(codes)) == len(classes) == len(model.info.classes) else None


def validated_by(models: Mapping[str, Model]) -> list[str]:
    """The columns that the models were validated by, as groups."""
    validations = [model.info.report.validation for model in models.values()]
    return [each.column for each in validations if each.method == "group" and each.column]


def find_groups(
    models: Mapping[str, Model], profile: TableProfile, named: str | None
) -> ColumnProfile | None:
    """The column that was named. Otherwise the coarsest that a model was validated by."""
    if named is not None:
        return find_named(profile, named, "group_column")
    found = filter(None, map(profile.find, validated_by(models)))
    return min(found, key=lambda column: column.n_distinct, default=None)
