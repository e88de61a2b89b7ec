"""A model with its held-out predictions. Loading one needs none of the training libraries."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn, Self

import polars as pl

from wagwalsh.display.blocks import Blocks
from wagwalsh.display.hooks import Displayed
from wagwalsh.model.loading import load
from wagwalsh.model.model import Model
from wagwalsh.tables.writing import read_written_csv, write_csv

_OF_A_MODEL = {"info", "classes_", "drift", "predict", "predict_frame", "predict_proba"}


@dataclass(frozen=True, repr=False)
class TrainingResult(Displayed):
    model: Model
    held_out: pl.DataFrame
    """The cross-validated prediction of each row, from which the model's metrics come."""

    def _summary(self) -> Blocks:
        return self.model._summary()

    def _report(self) -> Blocks:
        return self.model._report()

    if not TYPE_CHECKING:  # A type checker would take any name for an attribute.

        def __getattr__(self, name: str) -> NoReturn:
            hint = f" Use its model's: `.model.{name}`." if name in _OF_A_MODEL else ""
            raise AttributeError(f"A TrainingResult has no attribute {name!r}.{hint}")

    def save(self, model_file: str | PathLike[str], held_out_file: str | PathLike[str]) -> None:
        """Write the model, and its held-out predictions as CSV."""
        self.model.save(model_file)
        with Path(held_out_file).open("wb") as file:
            write_csv(self.held_out, file)

    @classmethod
    def load(cls, model_file: str | PathLike[str], held_out_file: str | PathLike[str]) -> Self:
        """Read what `save` or a server wrote. The held-out columns come back as text."""
        return cls(load(model_file), read_written_csv(Path(held_out_file)))
