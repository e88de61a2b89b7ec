"""What a model says about itself."""

from typing import Any, Self
from warnings import warn

from pydantic import Field, model_validator

from wagwalsh.common.json_objects import Json
from wagwalsh.common.notices import Notice
from wagwalsh.common.records import Count, Record
from wagwalsh.display import models
from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.ensembles.metrics import Metrics
from wagwalsh.errors import TrainingWarning
from wagwalsh.model.algorithms import Algorithm, Preset
from wagwalsh.model.decision import Decision, ThresholdChoice
from wagwalsh.model.report import Report
from wagwalsh.schema.labels import LabelType, unequal_labels

# The warnings that put a new model in doubt.
DOUBTS = {"target_leak", "no_better_than_baseline", "worse_on_latest_rows", "snapshot_date"}


class Provenance(Record):
    """Where a model came from."""

    dataset_hash: str | None = Field(description="SHA-256 of the uploaded file, where known.")
    dataset_hashes: list[str] = Field(
        default_factory=list, description="That of each file, if it was retrained on a stack."
    )
    n_rows: Count = Field(description="Labelled rows that it was trained on.")
    preset: Preset
    params: dict[str, Any] = Field(description="Every parameter of the estimator, as resolved.")
    seed: Count
    version: str = Field(description="The version of wagwalsh that trained it.")
    options: dict[str, Any] | None = Field(
        default=None,
        description="The training options that retraining starts from. Null in a model of 0.1.0.",
    )
    choice: ThresholdChoice | None = Field(
        default=None, description="What its threshold was worked out from, if not from an option."
    )
    parent_id: str | None = Field(
        default=None, description="The model that was retrained, or given a new rule, to make it."
    )


class ModelDescription(Record):
    """What a model predicts, how well, and where it came from."""

    algorithm: Algorithm
    target: str = Field(description="The column that it predicts.")
    classes: list[str] = Field(min_length=2, description="Its labels, spelled as in the table.")
    label_type: LabelType | None = Field(
        default=None,
        description="The type that the target had, which `classes` spell as text. "
        "Null in a model of 0.1.0.",
    )
    features: list[str] = Field(min_length=1, description="The columns that a row must have.")
    n_members: Count = Field(description="Members stored, after any pruning.")
    decision: Decision
    metrics: Metrics
    warnings: list[Notice]
    provenance: Provenance

    def warn_of_doubts(self, table: Any = None) -> None:
        """Give them as Python warnings too, to whoever asked for the training on `table`."""
        for notice in self.warnings:
            if notice.code in DOUBTS:
                warn(notice.message, TrainingWarning, stacklevel=3)
        if message := unequal_labels(table, self.target, self.classes, self.label_type):
            warn(message, TrainingWarning, stacklevel=3)


class ModelInfo(Displayed, ModelDescription):
    """A model's description, with its full report."""

    report: Report

    def _summary(self) -> Blocks:
        return models.summary(self.model_dump(mode="json"))

    def _report(self, weights: Json | None = None) -> Blocks:
        from wagwalsh.display.notebook import notebook_report  # It loads Matplotlib.

        return notebook_report(self.model_dump(mode="json"), weights)

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        classes, report = set(self.classes), self.report
        if len(classes) < len(self.classes) or len(set(self.features)) < len(self.features):
            raise ValueError("a class or a column is named twice")
        named = {curve.label for curve in report.roc} | set(self.decision.class_weight or ())
        if not named | {self.decision.positive_class, report.calibration.label} <= {*classes, None}:
            raise ValueError("the decision or the report names an unknown class")
        matrix = self.metrics.confusion_matrix
        if {len(matrix), *map(len, matrix)} != {len(classes)}:
            raise ValueError("the confusion matrix does not have one row and column per class")
        if [entry.label for entry in self.metrics.per_class] != self.classes:
            raise ValueError("the metrics do not describe each class in turn")
        if sorted(entry.column for entry in report.importance) != sorted(self.features):
            raise ValueError("the report does not rank each column once")
        return self
