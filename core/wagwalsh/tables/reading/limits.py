"""Refusing a table that is too large."""

from wagwalsh.errors import LimitError
from wagwalsh.tables.options import ReadLimits


def check_bytes(n_bytes: float, limits: ReadLimits, what: str = "Unpacked, the file") -> None:
    if n_bytes > limits.max_bytes:
        raise LimitError(
            f"{what} is larger than the limit of {limits.max_bytes:,} bytes. "
            "Use fewer rows or columns."
        )


def check_columns(n_columns: int, limits: ReadLimits) -> None:
    if n_columns > limits.max_columns:
        raise LimitError(
            f"The table has {n_columns:,} columns, more than the limit of {limits.max_columns:,}."
        )
