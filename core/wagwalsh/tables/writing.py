"""Writing files: CSV that is safe to open in a spreadsheet, and honest disk errors."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import IO

import polars as pl

# A sign alone is a common label, and a signed number is a number. Neither is a formula.
_FORMULA = r"^[\s\x00]*[=+\-@＝＋－＠]|^[\t\r]"  # noqa: RUF001
_HARMLESS = r"^[-+](?:[0-9]*[.,]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?%?)?$"


def write_csv(
    frame: pl.DataFrame, file: str | PathLike[str] | IO[bytes], header: bool = True
) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run gets an apostrophe in front."""
    if isinstance(file, str | PathLike):
        with Path(file).open("wb") as opened:
            write_csv(frame, opened, header)
        return
    if header:
        names = {str(j): [name] for j, name in enumerate(frame.columns)}
        write_csv(pl.DataFrame(names), file, header=False)
    by_position = pl.DataFrame({str(j): series for j, series in enumerate(frame.get_columns())})
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    safe = by_position.with_columns(
        pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    )
    # Through Python, so that a full disk is an OSError like any other.
    for rows in safe.iter_slices(10_000):
        file.write(rows.write_csv(include_header=False).encode())


@contextmanager
def disk_errors() -> Iterator[None]:
    """Polars reports a failed write in words. Callers tell a full disk by its `errno`."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        if found := re.search(r"os error (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise
