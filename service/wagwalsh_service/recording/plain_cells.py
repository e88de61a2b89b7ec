"""Cells that mean the same without the conventions of the file or the model that they came with."""

import math

from wagwalsh.schema.cells import Unreadable
from wagwalsh.schema.column_reader import UNSEEN, ColumnReader


def plain_cell(reader: ColumnReader, cell: object) -> object:
    """A bare number as a number, a date in ISO 8601, a marker as null, and a category as text."""
    if cell is None or (reader.keeps_numbers and type(cell) in (int, float)):
        return cell
    try:
        value = reader.read(cell)
    except Unreadable:
        return cell
    column = reader.column
    if math.isnan(value):
        return None
    if column.is_coded and value > UNSEEN and not isinstance(cell, str):
        return column.categories[int(value)]  # Such as `1.50` for 1.5, or `Yes` for true.
    return cell if column.is_coded or column.unit or column.form else column.as_cell(value)
