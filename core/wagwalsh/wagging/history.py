"""Training accuracy by epoch, as in Fig. 1 of Andersen and Martinez."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from wagwalsh.common.arrays import Indices
from wagwalsh.common.records import Record

# This many epochs are recorded at each end of a run, and as many again spread between them.
EPOCHS_IN_FULL = 100


class TrainingHistory(Record):
    """Accuracy on each member's own training rows. A member that stopped keeps its last figure."""

    epochs: list[int] = Field(
        description="Counted from 1: the first and last 100 in full, and up to 100 in between."
    )
    accuracy: list[float] = Field(description="Of the first member: one run, as in the paper.")
    mean_accuracy: list[float] = Field(description="The mean over the members, by epoch.")
    lowest_accuracy: list[float] = Field(description="The worst member's, by epoch.")
    highest_accuracy: list[float] = Field(description="The best member's, by epoch.")
    member_epochs: list[int] = Field(description="How many epochs each member ran.")
    member_best_epoch: list[int] = Field(description="When each member first reached its best.")
    member_best_accuracy: list[float] = Field(description="Each member's best over all epochs.")

    @classmethod
    def from_errors(cls, errors: list[NDArray[np.int32]], n_rows: list[int]) -> Self:
        """From each member's errors by epoch, and the number of rows that they were counted on."""
        epochs = _recorded_epochs(max(map(len, errors)))
        runs = list(zip(errors, n_rows, strict=True))
        accuracy = np.array(
            [1 - run[np.minimum(epochs, len(run)) - 1] / rows for run, rows in runs]
        )
        return cls(
            epochs=epochs.tolist(),
            accuracy=accuracy[0].tolist(),
            mean_accuracy=accuracy.mean(axis=0).tolist(),
            lowest_accuracy=accuracy.min(axis=0).tolist(),
            highest_accuracy=accuracy.max(axis=0).tolist(),
            member_epochs=[len(run) for run in errors],
            member_best_epoch=[int(run.argmin()) + 1 for run in errors],
            member_best_accuracy=[1 - int(run.min()) / rows for run, rows in runs],
        )


def _recorded_epochs(last: int) -> Indices:
    if last <= 3 * EPOCHS_IN_FULL:
        return np.arange(1, last + 1)
    head = np.arange(1, EPOCHS_IN_FULL + 1)
    tail = head + last - EPOCHS_IN_FULL
    between = np.linspace(head[-1], tail[0], EPOCHS_IN_FULL + 2)[1:-1].round().astype(np.int64)
    return np.concatenate([head, between, tail])
