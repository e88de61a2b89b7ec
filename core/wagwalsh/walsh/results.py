"""The shapes of Windeatt and Zor's experiments: the five votes, the sweep, bias and variance."""

from typing import Annotated, Literal, get_args

from pydantic import ConfigDict, Field

from wagwalsh.common.records import Record

Weighting = Literal["maj", "w1d", "w1p", "ada", "lin"]
WEIGHTINGS: tuple[Weighting, ...] = get_args(Weighting)


class VoteErrors(Record):
    """Held-out error rates, from 0 to 1, of five votes among one set of members."""

    base: float = Field(description="The mean error of a single member on its own question.")
    maj: float = Field(description="Majority vote: every member counts alike.")
    w1d: float = Field(description="Weighted by the first-order Walsh coefficient (Eq. 3).")
    w1p: float = Field(description="Weighted by the product of its two class terms (Eq. 9).")
    ada: float = Field(description="Weighted by AdaBoost's log odds of being right.")
    lin: float = Field(description="Weighted by a perceptron trained on the votes.")


class KindWeight(Record):
    """One kind of member: its capacity, its training strength, and its share of the vote."""

    name: str
    hidden: list[int] = Field(description="The nodes of each hidden layer.")
    epochs: int
    n_members: int
    weight: float = Field(description="Of all its members together. 0 if they were pruned.")
    log_loss: float | None = Field(default=None, description="Of one member, on its own fold.")


class WeightingEffect(Record):
    """What weighing the members bought. Log losses are on held-out rows, with the same members."""

    log_loss: float = Field(description="Of the weighted vote, as the model casts it.")
    plain_log_loss: float = Field(description="Of the plain vote, where every member counts alike.")
    standard_error: float = Field(description="Of the difference between those two.")
    best_member_log_loss: float | None = Field(
        description="Of the member with the highest Walsh weight, alone. Null where a member "
        "knows only some of the classes."
    )
    effective_members: float = Field(
        description="How many equal members the weights amount to: (sum w)^2 / sum w^2."
    )
    kinds: list[KindWeight]
    summary: str = Field(description="What to make of it, in one sentence.")


class SweepGrid(Record):
    """The capacities and training strengths to try. The defaults are the paper's."""

    model_config = ConfigDict(extra="forbid")

    n_hidden: list[Annotated[int, Field(ge=1, le=512)]] = Field(
        default=[2, 4, 8, 16, 32, 64],
        min_length=1,
        max_length=10,
        description="Numbers of hidden nodes.",
    )
    epochs: list[Annotated[int, Field(ge=1, le=100)]] = Field(
        default=[1, 2, 3, 4, 5],
        min_length=1,
        max_length=20,
        description="Numbers of epochs. Later ones continue from earlier ones.",
    )


class SweepCell(Record):
    """One capacity at one training strength, averaged over the folds."""

    n_hidden: int = Field(description="Hidden nodes of each member.")
    epochs: int = Field(description="Epochs that each member was trained for.")
    error: float = Field(description="Held-out error rate of the vote that the model uses.")
    votes: VoteErrors = Field(description="Held-out error rates of all five votes.")
    s2m: float | None = Field(
        description="Mean second-order coefficient per training row; null if there are no pairs."
    )
    s2w: float | None = Field(description="S2M with pairs weighted by Eq. 9.")


class Sweep(Record):
    """Capacity against training strength."""

    cells: list[SweepCell] = Field(description="By hidden nodes, then by epochs, both rising.")


class Decomposition(Record):
    """Breiman's split of the members' error: error = Bayes error + bias + variance."""

    error: float = Field(description="The members' mean held-out error.")
    bias: float = Field(description="Error beyond Bayes on rows where the vote and Bayes differ.")
    variance: float = Field(description="Error beyond Bayes on rows where they agree.")
    vote_error: float = Field(description="Held-out error of the vote itself.")


class BayesEstimate(Record):
    """The polynomial-kernel support vector classifier that stands in for the Bayes classifier."""

    error: float = Field(description="Its held-out error, the lowest among those tried.")
    degree: int = Field(description="The degree of its kernel.")
    regularisation: float = Field(description="Its constant C.")


class BiasVariance(Record):
    """Bias and variance for 0/1 loss. Either can be negative where members beat the estimate."""

    bayes: BayesEstimate = Field(description="The estimate of the Bayes classifier.")
    majority: Decomposition = Field(description="For the majority vote.")
    weighted: Decomposition = Field(description="For the vote weighted by Eq. 9.")
