"""The Walsh ensemble's parameters, with their bounds, for the estimator and the API alike."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wagwalsh.walsh.results import Weighting

Solver = Literal["adam", "lm"]
Activation = Literal["relu", "logistic"]


class WalshParams(BaseModel):
    """Parameters of `walsh_mlp`: small networks in a vote, weighed by their Walsh coefficients."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    n_members: int | None = Field(
        default=None,
        ge=1,
        le=2000,
        description="Networks to train. Null is eight of each kind; fewer leave kinds out.",
    )
    n_hidden: int | None = Field(
        default=None,
        ge=1,
        le=512,
        title="Hidden nodes",
        description="Nodes in each hidden layer, a network's capacity. Null lets the kinds differ.",
    )
    max_epochs: int | None = Field(
        default=None,
        ge=1,
        le=1000,
        description="A network's training strength: its most passes over the rows, or accepted "
        "Levenberg-Marquardt steps. Null is 50 where `adapt` can stop sooner, and otherwise 5.",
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
    solver: Solver | None = Field(
        default=None,
        description="adam: minibatches over all rows. lm: Levenberg-Marquardt. Null is adam, with "
        "lm beside it on small tables, or lm if `holdout` is off or `activation` is logistic.",
    )
    activation: Activation | None = Field(
        default=None,
        description="relu: rectified nodes. logistic: logistic nodes and output, from a "
        "Nguyen-Widrow start. Null is swish under adam, and relu under lm.",
    )
    damping: float = Field(
        default=1.0, ge=1e-10, le=1e10, description="Levenberg-Marquardt's first mu."
    )
    max_rows: int | None = Field(
        default=1000,
        ge=10,
        le=8000,
        description="The most rows in one step of one network. Under lm, a network draws "
        "that many once. Null sets no limit.",
    )
    holdout: bool = Field(
        default=True,
        description="Keep rows back from each network, to weigh its vote and calibrate the "
        "probabilities. Otherwise weights come from the training rows, and a probability is an "
        "uncalibrated share of the vote.",
    )
    adapt: bool = Field(
        default=True,
        description="Let the rows kept back choose each kind's epochs, up to max_epochs, and the "
        "feature crosses. Has no effect without holdout.",
    )
    encoding: Literal["piecewise", "standard"] = Field(
        default="piecewise",
        description="piecewise: quantile ramps beside clipped scores. standard: standard scores "
        "and one-hot categories.",
    )

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.solver == "adam" and self.uses_lm:
            raise ValueError("the `solver` adam needs `holdout`, and has no logistic nodes")
        return self

    @property
    def uses_lm(self) -> bool:
        return self.solver == "lm" or self.activation == "logistic" or not self.holdout

    @property
    def epoch_limit(self) -> int:
        return self.max_epochs or (50 if self.adapt and self.holdout else 5)


PAPER_SETTINGS: dict[str, Any] = {
    "n_members": 200,
    "n_hidden": 64,
    "max_epochs": 1,
    "weighting": "w1p",
    "votes": "hard",
    "solver": "lm",
    "activation": "logistic",
    "damping": 0.001,
    "max_rows": None,
    "holdout": False,
    "adapt": False,
    "encoding": "standard",
}
