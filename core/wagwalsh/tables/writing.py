"""CSV that is safe to open in a spreadsheet."""

import io
import re
from pathlib import Path
from typing import IO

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
    # Few columns have a formula, and their different cells show it sooner than all of them.
    found = by_position.select(_is_formula(text.unique()).any())
    if keys := [column.name for column in found if column.item()]:
        text = pl.col(keys).cast(pl.String)
        escaped = pl.when(_is_formula(text)).then(text.str.replace("^", "'")).otherwise(text)
        by_position = by_position.with_columns(escaped)
    # Through Python, so that a full disk raises OSError and not a Polars error.
    for rows in by_position.iter_slices(20_000):
        rows.write_csv(written := io.BytesIO(), include_header=False)
        file.write(written.getbuffer())


def read_written_csv(path: Path) -> pl.DataFrame:
    """What `write_csv` was given, with every column as text."""
    text = pl.all()
    was_escaped = text.str.starts_with("'") & _is_formula(text)
    cells = pl.read_csv(path, has_header=False, infer_schema=False, glob=False)
    cells = cells.select(pl.when(was_escaped).then(text.str.slice(1)).otherwise(text))
    return pl.DataFrame(dict(zip(cells.row(0), cells[1:].get_columns(), strict=True)))


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)


def unescaped(cell: str) -> str:
    """A cell of a CSV file, without the apostrophe that `write_csv` and other programs add."""
    is_escaped = cell.startswith("'") and not cell.endswith("'") and _STARTS_FORMULA.match(cell)
    return cell[1:] if is_escaped else cell
