"""The Walsh ensemble's parameters, with their bounds, for the estimator and the API alike."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from wagwalsh.walsh.results import Weighting

Activation = Literal["relu", "logistic"]


class WalshParams(BaseModel):
    """Parameters of `walsh_mlp`: networks trained by Levenberg-Marquardt, in a weighted vote."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    n_members: int | None = Field(
        default=None,
        ge=1,
        le=2000,
        description="Networks to train. Null chooses by the numbers of rows and classes.",
    )
    n_hidden: int | None = Field(
        default=None,
        ge=1,
        le=512,
        description="Hidden nodes of each network, its capacity. Null chooses by the classes.",
    )
    max_epochs: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="The most accepted Levenberg-Marquardt steps of a network, its training "
        "strength. Null is 100 where `adapt` can stop sooner, and otherwise 5.",
    )
    weighting: Weighting = Field(
        default="w1p",
        description="How votes are weighed: by the product of Walsh class terms (w1p), the "
        "first-order coefficient (w1d), alike (maj), as in AdaBoost (ada) or by a perceptron "
        "(lin).",
    )
    votes: Literal["soft", "hard"] = Field(
        default="soft", description="Whether a member votes with its margin or with its side alone."
    )
    activation: Activation = Field(
        default="relu",
        description="relu: rectified nodes, a small start and a linear output that ignores rows "
        "past their target. logistic: logistic nodes and output, from a Nguyen-Widrow start.",
    )
    damping: float = Field(
        default=1.0, ge=1e-10, le=1e10, description="Levenberg-Marquardt's first mu."
    )
    max_rows: int | None = Field(
        default=1000,
        ge=10,
        le=8000,
        description="The most rows in one step of one network. Null gives it all of them.",
    )
    holdout: bool = Field(
        default=True,
        description="Keep rows back from each network, to weigh its vote and calibrate the "
        "probabilities. Otherwise weights come from the training rows, and a probability is an "
        "uncalibrated share of the vote.",
    )
    adapt: bool = Field(
        default=True,
        description="Let trial networks choose the inputs' scales, and the epochs up to "
        "max_epochs, on the rows kept back. Has no effect without holdout.",
    )
    encoding: Literal["piecewise", "standard"] = Field(
        default="piecewise",
        description="piecewise: quantile ramps beside clipped scores. standard: standard scores "
        "and one-hot categories.",
    )

    @property
    def adapts(self) -> bool:
        return self.adapt and self.holdout

    @property
    def epoch_limit(self) -> int:
        return self.max_epochs or (100 if self.adapts else 5)


PAPER_SETTINGS: dict[str, Any] = {
    "n_members": 200,
    "n_hidden": 64,
    "max_epochs": 1,
    "weighting": "w1p",
    "votes": "hard",
    "activation": "logistic",
    "damping": 0.001,
    "max_rows": None,
    "holdout": False,
    "adapt": False,
    "encoding": "standard",
}
