"""What to train, and the checks that need no more than a table's profile."""

from operator import not_
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from wagwalsh.common.messages import quoted
from wagwalsh.errors import TrainingError
from wagwalsh.model.algorithms import ALGORITHMS, Algorithm, Preset
from wagwalsh.schema.labels import find_class
from wagwalsh.tables.profile import ColumnProfile, TableProfile
from wagwalsh.training.targets import check_target, find_column
from wagwalsh.wagging.monotone import Direction
from wagwalsh.wagging.params import WaggedParams
from wagwalsh.walsh.params import WalshParams
from wagwalsh.walsh.results import SweepGrid

Options = TypeVar("Options", bound=BaseModel)


def _omit_defaults(schema: dict[str, Any]) -> None:
    # Generated clients send every declared default, which would undo the `paper` preset.
    for field in schema["properties"].values():
        field.pop("default", None)


class WaggedSettings(WaggedParams):
    """Parameters of `wagged_slp`. Those left out follow the preset."""

    model_config = ConfigDict(json_schema_extra=_omit_defaults)


class WalshSettings(WalshParams):
    """Parameters of `walsh_mlp`. Those left out follow the preset."""

    model_config = ConfigDict(json_schema_extra=_omit_defaults)


class TrainingSpec(BaseModel):
    """A request for a model. Only the target is required."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    target: str = Field(description="The column to predict.", examples=["target"])
    algorithm: Literal["auto", Algorithm] = Field(
        default="auto",
        description="`auto` fits both algorithms, and chooses by out-of-fold log loss.",
    )
    preset: Preset = Field(
        default="default",
        description="`paper` takes the algorithm's published settings and plain encoding.",
    )
    params: Annotated[
        dict[str, Any],
        BeforeValidator(
            lambda given: {} if given is None else given,
            json_schema_input_type=WaggedSettings | WalshSettings | None,
        ),
    ] = Field(default_factory=dict, description="Changes to the preset. Needs an `algorithm`.")
    seed: int = Field(default=0, ge=0, le=2**32 - 1, description="One seed gives one model.")
    cv_folds: int = Field(default=5, ge=2, le=20, description="Folds behind the reported metrics.")
    columns: list[str] | None = Field(
        default=None,
        min_length=1,
        description="The columns to learn from. By default, all usable ones "
        "but the target, the `group_column` and the `weight_column`.",
    )
    # Options with `exclude_if` are stored only if used: an earlier worker refuses their names.
    drop: list[str] = Field(
        default_factory=list,
        description="Columns not to learn from. The others are chosen as they are by default.",
        exclude_if=not_,
    )
    group_column: str | None = Field(
        default=None, description="Rows that share this column's value are held out together."
    )
    time_column: str | None = Field(
        default=None,
        description="A date or number. Each period is predicted from earlier periods alone.",
    )
    weight_column: str | None = Field(
        default=None,
        description="How much each row counts, in training, calibration and metrics. "
        "A row of weight 0 is left out.",
        exclude_if=lambda name: name is None,
    )
    monotone: dict[str, Direction] = Field(
        default_factory=dict,
        description="Columns along which the probability of `positive_class` may only rise, or "
        "only fall. That class is otherwise the one that means yes, or else the rarer. "
        "Needs two classes, and gives a `wagged_slp` model.",
        examples=[{"income": "decreasing"}],
        exclude_if=not_,
    )
    positive_class: str | None = Field(
        default=None,
        description="The class that `threshold` applies to. With two classes it is also the one "
        "that average precision and the curves describe, which is otherwise the rarer one.",
    )
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="Answer `positive_class` exactly when its probability is at least this.",
    )
    class_weight: Literal["balanced"] | dict[str, Annotated[float, Field(gt=0, le=1e9)]] | None = (
        Field(
            default=None,
            description="The label is the class with the highest probability times weight. "
            "Classes not named weigh 1. Probabilities do not change.",
        )
    )
    sweep: SweepGrid | None = Field(
        default=None,
        description="For `walsh_mlp`: also report held-out error by hidden nodes and epochs.",
    )
    bias_variance: bool = Field(
        default=False, description="For `walsh_mlp` on two classes: also report bias and variance."
    )

    @field_validator("params")
    @classmethod
    def _check_params(cls, params: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        algorithm = ALGORITHMS.get(info.data.get("algorithm", "auto"))
        if algorithm is None:
            return params
        return algorithm.params.model_validate(params).model_dump(mode="json", exclude_unset=True)

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        if self.algorithm == "auto" and (self.params or self.preset == "paper"):
            option, given = (
                ("params", "`params`") if self.params else ("preset", "`preset` 'paper'")
            )
            message = f"{given} needs an explicit `algorithm`: wagged_slp or walsh_mlp"
            raise TrainingError(message, fields=[option])
        if self.algorithm != "walsh_mlp" and (self.sweep or self.bias_variance):
            option = "sweep" if self.sweep else "bias_variance"
            message = f"`{option}` needs the `algorithm` walsh_mlp, not {self.algorithm}"
            raise TrainingError(message, fields=[option])
        if self.algorithm == "walsh_mlp" and self.monotone:
            message = "`monotone` needs the `algorithm` wagged_slp, not walsh_mlp"
            raise TrainingError(message, fields=["monotone"])
        if self.drop and self.columns:
            raise TrainingError("Give `columns` or `drop`, not both", fields=["columns", "drop"])
        if self.group_column is not None and self.time_column is not None:
            message = "Validate by `group_column` or by `time_column`, not by both"
            raise TrainingError(message, fields=["group_column", "time_column"])
        if self.threshold is not None and self.positive_class is None:
            message = "`threshold` needs a `positive_class` to apply to"
            raise TrainingError(message, fields=["positive_class"])
        if self.threshold is not None and self.class_weight is not None:
            message = "`threshold` and `class_weight` both set the label: give one of them"
            raise TrainingError(message, fields=["threshold", "class_weight"])
        return self

    def spelled_as_in(self, profile: TableProfile) -> Self:
        """With each column under the table's own name, whatever case or spacing it was given in."""

        def own(name: str) -> str:
            return found.name if (found := profile.find(name)) else name

        roles = ("target", "group_column", "time_column", "weight_column")
        names = {role: own(name) for role in roles if (name := getattr(self, role)) is not None}
        lists = {
            "columns": self.columns and [*map(own, self.columns)],
            "drop": [*map(own, self.drop)],
            "monotone": {own(name): way for name, way in self.monotone.items()},
        }
        return self.model_copy(update={**names, **lists})

    def as_options(self) -> dict[str, Any]:
        """The fields as JSON, without those that a subclass adds."""
        return self.model_dump(mode="json", include={*TrainingSpec.model_fields}, exclude_none=True)


def validated(kind: type[Options], given: object, purpose: str = "training") -> Options:
    """Options from their fields, or a TrainingError that names each bad one."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        faults = (
            ": ".join(filter(None, [".".join(map(str, fault["loc"])), fault["msg"]]))
            for fault in error.errors()
        )
        raise TrainingError(f"Bad {purpose} option. {'; '.join(faults)}.") from None


def check_spec(
    profile: TableProfile, spec: TrainingSpec
) -> tuple[ColumnProfile, list[ColumnProfile]]:
    """The target and the inputs, or a TrainingError for any fault that the profile can tell."""
    target = find_column(profile, spec.target, "target")
    splitters = {"group_column": spec.group_column, "time_column": spec.time_column}
    for option, name in splitters.items():
        if name is not None:
            _check_splitter(find_column(profile, name, option), option, target)
    if spec.weight_column is not None:
        _check_weights(find_column(profile, spec.weight_column, "weight_column"), target)
    excluded = [name for name in (spec.group_column, spec.weight_column) if name is not None]
    excluded += [find_column(profile, name, "drop").name for name in spec.drop]
    inputs = check_target(profile, spec.target, spec.columns, excluded)
    for name in spec.monotone:
        _check_monotone(find_column(profile, name, "monotone"), inputs)
    for option in ("bias_variance", "monotone"):
        if getattr(spec, option) and target.n_distinct + len(target.possible_labels) > 2:
            raise TrainingError(
                f"`{option}` needs a target of two classes, and {quoted(target.name)} has more.",
                fields=[option],
            )
    if target.value_counts is not None:
        classes = [*target.value_counts, *target.possible_labels]
        if spec.positive_class is not None:
            find_class(spec.positive_class, classes)
        for name in spec.class_weight if isinstance(spec.class_weight, dict) else ():
            find_class(name, classes, "class_weight")
    return target, inputs


def _check_splitter(column: ColumnProfile, option: str, target: ColumnProfile) -> None:
    name = quoted(column.name)
    if column.name == target.name:
        raise TrainingError(f"The target {name} cannot also be the `{option}`.", fields=[option])
    if column.n_distinct < 2:
        raise TrainingError(
            f"The `{option}` {name} needs at least two different values, so that rows with one "
            f"can be held out from rows with another. It has {column.n_distinct}.",
            fields=[option],
        )
    if option == "time_column" and column.minimum is None:
        raise TrainingError(
            f"The `time_column` {name} holds neither dates nor numbers.", fields=["time_column"]
        )
    if option == "time_column" and column.n_missing > target.n_missing:
        raise TrainingError(
            f"The `time_column` {name} is empty in {column.n_missing:,} of the rows, so they "
            "cannot be put in order. Fill them in, or remove them.",
            fields=["time_column"],
        )


def _check_weights(column: ColumnProfile, target: ColumnProfile) -> None:
    if column.name == target.name:
        fault = "cannot also be the target"
    elif not isinstance(column.minimum, float):
        fault = "must hold numbers"
    elif column.n_missing > target.n_missing:
        fault = f"has no number in {column.n_missing:,} of the rows. Fill them in, or remove them"
    else:
        return
    raise TrainingError(
        f"The `weight_column` {quoted(column.name)} {fault}.", fields=["weight_column"]
    )


def _check_monotone(column: ColumnProfile, inputs: list[ColumnProfile]) -> None:
    if column not in inputs or column.is_constant_date:
        fault = "is not one of the model's inputs"
    elif not column.holds_values:
        fault = "holds neither numbers nor dates, so its values have no order"
    else:
        return
    raise TrainingError(
        f"`monotone` names {quoted(column.name)}, which {fault}.", fields=["monotone"]
    )
