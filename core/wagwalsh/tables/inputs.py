"""A table's columns as a model's schema, and their cells as values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import polars as pl

from wagwalsh.common.arrays import Doubles, Mask
from wagwalsh.common.notices import Notice
from wagwalsh.schema.categories import (
    CategoryIndex,
    category_key,
    commonest_spelling,
    group_spellings,
    sort_categories,
)
from wagwalsh.schema.cells import cell_text, clean
from wagwalsh.schema.column_reader import ColumnReader
from wagwalsh.schema.columns import Column, Schema
from wagwalsh.schema.compound import choice_keys, split_choices, split_numbers
from wagwalsh.schema.dates import first_year_around, year_of
from wagwalsh.schema.numerals import CURRENCIES
from wagwalsh.tables.profile import MIN_COMMON_ROWS, ColumnProfile, left_out_warning
from wagwalsh.tables.table import Table
from wagwalsh.tables.vectorised import read_cells

# The upload's warnings that a model repeats for the columns it uses or leaves out.
CARRIED_WARNINGS = {"unreadable_cells", "mixed_values", "mixed_units", "merged_spellings"}
CARRIED_WARNINGS |= {"number_style_assumed", "date_order_assumed", "century_assumed"}
CARRIED_WARNINGS |= {"maybe_dates", "maybe_codes"}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)  # A frame may send it as a number.
_QUOTED_CELL = re.compile(
    r"""(such as|has|but|so) ['"].*['"] at |, which was read as [-+0-9eT:Z.]*[0-9Z]"""
)


def read_inputs(
    table: Table, inputs: Sequence[ColumnProfile], keep: Mask
) -> tuple[list[Column], Doubles]:
    """Fit a schema column to each input on the `keep` rows, and read those rows' values."""
    table.profile.check_settled(inputs)
    values = np.empty((int(keep.sum()), len(inputs)))
    fitted: list[Column] = []
    position = {name: j for j, name in enumerate(table.profile.names)}
    for group in table.cells.column_groups([position[found.name] for found in inputs]):
        *texts, _ = pl.concat(table.cells.batches(group)).filter(keep).get_columns()
        for j, text in enumerate(texts, len(fitted)):
            column, values[:, j] = fit_column(inputs[j], text, table.options.missing or [])
            fitted.append(column)
    return fitted, values


def fit_column(found: ColumnProfile, text: pl.Series, markers: list[str]) -> tuple[Column, Doubles]:
    column = _valued(found, text, markers) if found.holds_values else _coded(found, text, markers)
    # Unparseable cells may be private notes, so they are markers only while this table is read.
    given = column.missing
    column = column.model_copy(update={"missing": given + found.unreadable})
    values, refused = read_cells(text, ColumnReader(column))
    if refused:  # Requests may mix conventions only if training did.
        mixed = column.model_copy(update={"mixed_conventions": True})
        more_values, still_refused = read_cells(text, ColumnReader(mixed))
        if len(still_refused) < len(refused):
            column, values = mixed, more_values
    known = values[~np.isnan(values)]
    update: dict[str, object] = {"had_missing": len(known) < len(values), "missing": given}
    if len(known) and not column.is_coded:
        median = float(np.partition(known, len(known) // 2)[len(known) // 2])
        update["range"] = float(known.min()), float(known.max())
        update["example"] = column.as_cell(median)
        if column.kind == "date" and not found.first_year:
            update["first_year"] = first_year_around(year_of(known.min()), year_of(known.max()))
    elif len(known) and column.form == "numbers":
        first = split_numbers(clean(text[int(np.isnan(values).argmin())]), column.separator or ",")
        update["example"] = cell_text([0] * len(first))
    return forgetting(column.model_copy(update=update), found.unreadable), values


def forgetting(column: Column, cells: list[str]) -> Column:
    """The column, taking those `cells` that it cannot parse for missing, without holding them."""
    if not cells:
        return column
    others = [marker for marker in column.missing if marker not in cells]
    bare = column.model_copy(update={"missing": others, "unparseable": []})
    refused = read_cells(pl.Series(cells), ColumnReader(bare))[1]
    faults = sorted({*column.unparseable, *(why.fault for why in refused.values())})
    markers = [marker for marker in column.missing if marker not in refused]
    markers += filter(_INFINITY.fullmatch, refused)
    return column.model_copy(update={"missing": markers, "unparseable": faults})


def _valued(found: ColumnProfile, text: pl.Series, missing: list[str]) -> Column:
    update: dict[str, object] = {"mixed_conventions": False}
    if found.any_unit and found.kind != "date" and not found.unit:  # Stored without its sign.
        signs = text.str.extract(f"([%{CURRENCIES}]| days )").drop_nulls().unique().to_list()
        if len(signs) <= 1 and " days " not in signs:
            update |= {"any_unit": False, "unit": signs[0] if signs else None}
    return found.as_values(missing).model_copy(update=update)


def _coded(found: ColumnProfile, text: pl.Series, missing: list[str]) -> Column:
    """Text keeps only its common values, so that a model never holds what one person wrote."""
    counts = (
        [] if found.form == "numbers" else text.alias("text").value_counts().sort("text").rows()
    )
    spellings = find_categories(counts, found)
    choices, are_all = _common_choices(counts, found) if found.form == "choices" else ([], False)
    groups = {commonest_spelling(group): group.total() for group in spellings}
    synonyms = {word: commonest_spelling(g) for g in spellings for word in g if not g[word]}
    if found.kind == "text":
        groups = {spelling: rows for spelling, rows in groups.items() if rows >= MIN_COMMON_ROWS}
    example = max(groups, key=groups.__getitem__, default=None)
    if found.kind == "text":  # Even the commonest free text may be rare, and far from typical.
        example = (example or "[]") if found.form else "any text"
    return Column(
        name=found.name,
        kind="text" if found.kind == "text" else "categorical",
        form=found.form,
        separator=found.separator,
        categories=sort_categories(groups),
        choices=choices,
        has_all_choices=are_all,
        synonyms={word: main for word, main in synonyms.items() if main in groups},
        example=example,
        missing=missing,
    )


def _common_choices(
    counts: Iterable[tuple[str, int]], found: ColumnProfile
) -> tuple[list[str], bool]:
    """With whether they are all of the column's."""
    spellings, key = Counter[str](), partial(category_key, keep_case=found.case_sensitive)
    for cell, rows in counts:
        if is_filled(cell, found):
            # A row counts once for a choice, in however many ways it spells it.
            own = {
                key(choice): choice for choice in split_choices(clean(cell), found.separator or ",")
            }
            spellings.update(dict.fromkeys(own.values(), rows))
    groups = group_spellings(spellings.items(), found.case_sensitive)
    common = sorted(commonest_spelling(g) for g in groups if g.total() >= MIN_COMMON_ROWS)
    return common, None not in map(CategoryIndex(common).find, spellings)


def is_filled(cell: str, found: ColumnProfile) -> bool:
    return cell not in found.missing_markers and bool(clean(cell))


def find_categories(counts: Iterable[tuple[str, int]], found: ColumnProfile) -> list[Counter[str]]:
    """The rows of each spelling of each category, from those of each cell."""
    filled = ((cell, rows) for cell, rows in counts if is_filled(cell, found))
    if found.separator:
        return _combinations(filled, found.separator, found.case_sensitive)
    return group_spellings(filled, found.case_sensitive)


def _combinations(
    counts: Iterable[tuple[str, int]], separator: str, keep_case: bool
) -> list[Counter[str]]:
    """The same choices are one category, unless several orders are common, as a route's are."""
    found: dict[frozenset[str], dict[tuple[str, ...], Counter[str]]] = defaultdict(dict)
    for cell, rows in counts:
        keys = choice_keys(text := clean(cell), separator, keep_case)
        found[frozenset(keys)].setdefault(keys, Counter())[text] += rows
    categories = []
    for orders in found.values():
        common = [order for order in orders.values() if order.total() >= MIN_COMMON_ROWS]
        categories += common if len(common) > 1 else [sum(orders.values(), Counter())]
    return categories


def without_cells(notice: Notice) -> Notice:
    """An upload's warning as a model keeps it: with a cell's place, but not its text."""
    message = _QUOTED_CELL.sub(lambda m: f"{m[1]} the cell at " if m[1] else "", notice.message)
    return notice.model_copy(update={"message": message})


def column_warnings(table: Table, schema: Schema, chosen: Sequence[str] | None) -> list[Notice]:
    profile = table.profile
    used = {*schema.names, schema.target}
    wanted = profile.columns if chosen is None else [profile.find(name) for name in chosen]
    unused = [c for c in wanted if c and c.left_out and c.name not in used]
    left_out = [left_out_warning(column, is_trained=True) for column in unused]
    named = used | {column.name for column in unused}
    carried = [n for n in profile.warnings if n.code in CARRIED_WARNINGS and n.column in named]
    # The target's unparseable cells become classes or blanks, which have their own warnings.
    # A text's spellings may be rare, and a model holds no rare cell.
    skipped = {("merged_spellings", c.name) for c in schema.columns if c.kind == "text"}
    skipped.add(("unreadable_cells", schema.target or ""))
    return left_out + [without_cells(n) for n in carried if (n.code, n.column) not in skipped]
