"""CSV that is safe to open in a spreadsheet."""

import io
import re
from pathlib import Path
from typing import IO

import polars as pl

_SIGN = r"[=+\-@＝＋－＠]"  # noqa: RUF001
_NUMBER = r"[0-9]*[.,]?[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]+)?%?"
_START = rf"(?:[\s\x00]*{_SIGN}|[\t\r])"
# A sign alone is a common label, and a signed number is a number. Neither is a formula.
# Text that only looks escaped gets one more apostrophe, so that `unescaped` gives it back.
_FORMULA = f"^'*{_START}"
_STARTS_FORMULA = re.compile(_FORMULA)
_HARMLESS = rf"[-+](?:{_NUMBER})?"

# A spreadsheet that splits on semicolons or tabs starts cells in the middle of ours, and does not
# see our quotes. So a formula after either, or after a line break, is escaped too.
_BREAK = r"[;\t\r\n]"
_INNER = rf"""(?='*(?:[^\S\t\r\n]|["\x00])*+{_SIGN})(?! *{_HARMLESS} *(?:{_BREAK}|\Z))"""
_BEFORE_INNER = re.compile(f"({_BREAK}){_INNER}")
_INNER_ESCAPE = re.compile(f"({_BREAK})'{_INNER}")
_PADDING = r"""[\s\x00\x1c-\x1f"]*"""
_NUMBERS = rf"^[-+]?{_NUMBER}(?:; ?[-+]?{_NUMBER})*$"

MAY_BE_ESCAPED = rf"'(?:{_PADDING}{_SIGN}|[\t\r])"
"""Found in every line that has a cell which `unescaped` would change."""


def write_csv(frame: pl.DataFrame, file: IO[bytes], header: bool = True) -> None:
    """Write UTF-8 CSV. Text that a spreadsheet would run gets an apostrophe in front."""
    if header:
        names = {str(j): [name] for j, name in enumerate(frame.columns)}
        write_csv(pl.DataFrame(names), file, header=False)
    by_position = pl.DataFrame({str(j): series for j, series in enumerate(frame.get_columns())})
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    # Few columns have a formula, and their different cells show it sooner than all of them.
    distinct, cells = by_position.select(text.unique().implode()), pl.all().explode()
    found = distinct.select((_is_formula(cells) | _may_hide_one(cells)).any())
    if keys := [column.name for column in found if column.item()]:
        text = pl.col(keys).cast(pl.String)
        inner = by_position.select(text).get_columns()
        by_position = by_position.with_columns(
            _substituted(each, _BEFORE_INNER, r"\1'") for each in inner
        )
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
    cells = pl.DataFrame([_substituted(each, _INNER_ESCAPE, r"\1") for each in cells])
    return pl.DataFrame(dict(zip(cells.row(0), cells[1:].get_columns(), strict=True)))


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(f"^{_HARMLESS}$")


def _may_hide_one(text: pl.Expr) -> pl.Expr:
    return text.str.contains(f"{_BREAK}'*{_PADDING}{_SIGN}") & ~text.str.contains(_NUMBERS)


def _substituted(text: pl.Series, pattern: re.Pattern[str], new: str) -> pl.Series:
    """Polars cannot look ahead, so Python does the few cells that may need it."""
    suspects = pl.select(pl.lit(text).filter(_may_hide_one(pl.lit(text))).unique()).to_series()
    changed = {cell: pattern.sub(new, cell) for cell in suspects}
    return text.replace(changed) if changed else text


def unescaped(cell: str) -> str:
    """A cell of a CSV file, without the apostrophe that `write_csv` and other programs add."""
    is_escaped = cell.startswith("'") and not cell.endswith("'") and _STARTS_FORMULA.match(cell)
    cell = cell[1:] if is_escaped else cell
    return _INNER_ESCAPE.sub(r"\1", cell) if "'" in cell else cell
