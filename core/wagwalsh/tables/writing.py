"""Writing files: CSV that is safe to open in a spreadsheet, and Parquet."""

import io
import re
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

FORMULA_START = r"(?:[\s\x00]*[=+\-@＝＋－＠]|[\t\r])"  # noqa: RUF001
# A sign alone is a common label, and a signed number is a number. Neither is a formula.
# Text that only looks escaped gets one more apostrophe, so that `unescaped` gives it back.
_FORMULA = f"^'*{FORMULA_START}"
_STARTS_FORMULA = re.compile(_FORMULA)
_HARMLESS = r"^[-+](?:[0-9]*[.,]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?%?)?$"


def write_csv(frame: pl.DataFrame, file: IO[bytes], header: bool = True) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run gets an apostrophe in front."""
    if header:
        names = {str(j): [name] for j, name in enumerate(frame.columns)}
        write_csv(pl.DataFrame(names), file, header=False)
    by_position = pl.DataFrame({str(j): series for j, series in enumerate(frame.get_columns())})
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)
    safe = by_position.with_columns(
        pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)
    )
    # Through Python, so that a full disk raises OSError and not a Polars error.
    for rows in safe.iter_slices(10_000):
        file.write(rows.write_csv(include_header=False).encode())


def unescaped(cell: str) -> str:
    """A cell of a CSV file, without the apostrophe that `write_csv` and other programs add."""
    is_escaped = cell.startswith("'") and not cell.endswith("'") and _STARTS_FORMULA.match(cell)
    return cell[1:] if is_escaped else cell


def write_parquet(frame: pl.LazyFrame, path: Path, row_group_size: int) -> None:
    """Stream a frame to a file. A full disk raises `OSError`, not a Parquet error."""
    with path.open("wb") as file:
        watched = _WatchedFile(file)
        try:
            frame.sink_parquet(
                cast(IO[bytes], watched), statistics=False, row_group_size=row_group_size
            )
        finally:
            if watched.failure:
                raise watched.failure


class _WatchedFile(io.RawIOBase):
    """Remembers why a write failed, which Polars does not pass on."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.failure = error
            raise
