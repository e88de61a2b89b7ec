"""The wagged perceptron's parameters, with their bounds."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

# Training errors are held for every member and epoch. The paper's ensembles come to a million.
MAX_MEMBER_EPOCHS = 50_000_000


class WaggedParams(BaseModel):
    """How perceptrons are trained and combined. The preset `paper` changes the defaults."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    n_members: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="How many perceptrons are trained. Null goes by the table's shape.",
    )
    max_epochs: int | None = Field(
        default=None,
        ge=1,
        le=1_000_000,
        description="The most passes that a member makes over its rows, each in a new order. "
        "Null goes by the table's shape.",
    )
    learning_rate: float | None = Field(
        default=None,
        ge=1e-12,
        le=1000,
        description="The step c of the delta rule. Beside a margin, a smaller step gives a "
        "smoother model; without one it has no effect. Null chooses by held-out log loss.",
    )
    margin: float = Field(
        default=1.0,
        ge=0,
        le=1000,
        description="A member also learns from rows that it gets right by no more than this. "
        "With 0 it learns from mistakes alone.",
    )
    margin_noise: float = Field(
        default=1.5,
        ge=0,
        le=10,
        description="The scale of random noise in the margin, as a multiple of it. Noise draws the "
        "weights toward those that give good probabilities.",
    )
    focus: float = Field(
        default=1.5,
        ge=0,
        le=2,
        description="Each feature's step grows with its weight in a short trial run, to this "
        "power, so that useless features learn less. 0 gives all features one step.",
    )
    keep: Literal["mean", "best", "last"] = Field(
        default="mean",
        description="Which vector a run contributes: its mean over the epochs, the one with the "
        "fewest training errors, or the most recent.",
    )
    combine: Literal["average", "vote"] = Field(
        default="average",
        description="Average the members into one vector (wagging), or let them vote (bagging). "
        "A vote's probabilities are its shares, and are not calibrated.",
    )
    sampling: Literal["folds", "all", "bootstrap"] = Field(
        default="folds",
        description="A member's rows: all but one of eight folds, all of them, or a bootstrap "
        "sample.",
    )
    error_threshold: int | None = Field(
        default=None,
        ge=0,
        le=1_000_000_000,
        description="A member stops once it gets at most this many training rows wrong (the "
        "total squared error). Null runs every epoch.",
    )
    normalize: bool = Field(
        default=False, description="Scale each member's vector to length 1 before averaging."
    )
    weight_decay: float = Field(
        default=0.0, ge=0, lt=1, description="The share of each weight removed after each epoch."
    )
    window: int = Field(
        default=1,
        ge=1,
        le=1_000_000_000,
        description="An epoch ends on the mean of the vectors after this many of its last rows. "
        "1 is no smoothing.",
    )
    momentum: float = Field(
        default=0.0,
        ge=0,
        le=0.999,
        description="The share of an epoch's change that is added again before the next.",
    )
    calibrate: bool = Field(
        default=True,
        description="Fit the probabilities to rows that the members did not see. This can move "
        "the boundary between classes.",
    )
    encoding: Literal["piecewise", "standard"] = Field(
        default="piecewise",
        description="Numeric columns as piecewise-linear ramps, or as standard scores.",
    )
    n_pieces: int | None = Field(
        default=None,
        ge=1,
        le=64,
        description="Ramps for each numeric column, in the piecewise encoding: the model's "
        "capacity. 1 is a straight line. Null goes by the table's shape.",
    )

    @model_validator(mode="after")
    def _bound_the_work(self) -> Self:
        if (self.n_members or 32) * (self.max_epochs or 1) > MAX_MEMBER_EPOCHS:
            raise ValueError(
                f"`n_members` times `max_epochs` must be at most {MAX_MEMBER_EPOCHS:,}"
            )
        return self


PAPER_SETTINGS: dict[str, Any] = {
    "n_members": 100,
    "max_epochs": 10_000,
    "learning_rate": 1.0,
    "margin": 0.0,
    "focus": 0.0,
    "keep": "best",
    "sampling": "all",
    "error_threshold": 0,
    "calibrate": False,
    "encoding": "standard",
}
