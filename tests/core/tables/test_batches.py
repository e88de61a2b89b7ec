"""A table is the same however it is cut into blocks, batches and tiles."""

import json

import numpy as np
import polars as pl
import pytest

from tests.core.tables.samples import as_csv, as_parquet, meaning, one_column
from wagwalsh.errors import TableError
from wagwalsh.tables.profiling import table_profiler, value_counts
from wagwalsh.tables.reading import grid, source, tiles
from wagwalsh.tables.table import Table

NAMES = [f"x{j}" for j in range(22)] + ["y"]
ROWS = [
    [*(f'é "{n}" \U0001f600' * (n % 4) for n in row[:2]), *(n / 8e3 for n in row[2:]), row[0] > 4]
    for row in np.random.default_rng(0).integers(10, size=(57, 22)).tolist()
]
FRAME = pl.DataFrame(ROWS, NAMES, orient="row")
RECORDS = FRAME.to_dicts()
FORMS = {
    "csv": as_csv([NAMES, *ROWS]),
    "parquet": as_parquet(FRAME),
    "json": json.dumps(RECORDS, indent=1),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json lines of lists": "\n".join(map(json.dumps, [NAMES, *ROWS])),
    "json under a key": json.dumps({"tags": ["a"], "found": RECORDS, "n": 57}),
    "json with columns last": json.dumps({"data": ROWS, "columns": NAMES}, ensure_ascii=False),
    "json by column": json.dumps(FRAME.to_dict(as_series=False)),
    "json by row number": json.dumps(dict(enumerate(RECORDS))),
    "json by column and row number": json.dumps(
        {column.name: dict(enumerate(column)) for column in FRAME}
    ),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("block", "batch", "tile"), [(257, 200, 40), (300, 1000, 1)])
def test_the_size_of_the_pieces_changes_nothing(
    read, monkeypatch, tmp_path, form, block, batch, tile
):
    whole = meaning(read(FORMS["csv"]), "y")
    monkeypatch.setattr(source, "_BLOCK", block)
    monkeypatch.setattr(grid, "BATCH_CELLS", batch)
    monkeypatch.setattr(grid, "BATCH_BYTES", 2000)
    monkeypatch.setattr(tiles, "_TILE_CELLS", tile)
    table = read(FORMS[form], encoding="utf-8")
    table.save(tmp_path / "table")
    opened = Table.open(tmp_path / "table")
    assert meaning(opened, "y") == whole
    scattered = ["y", "x9", "x3", "x4", "x17"]
    assert opened.text(scattered).equals(table.text().select(scattered))


@pytest.mark.parametrize("fault", ["tru", '"open', '{"a": 1.}', '{"a" 1}', "[1 2]", "{1: 2}"])
@pytest.mark.parametrize("around", ["[{}]", '{{"rows": [{}]}}'])
def test_a_fault_in_json_is_placed_as_in_the_whole_text(read, monkeypatch, fault, around):
    text = around.format('{"a": 1.25}, {"a": "b"},\n' * 40 + '{"a": 1}, ' * 40 + fault)
    with pytest.raises(json.JSONDecodeError) as whole:
        json.loads(text)
    monkeypatch.setattr(source, "_BLOCK", 37)
    with pytest.raises(TableError, match=f"line 41, column {whole.value.colno}:"):
        read(text)


def test_nested_objects_in_json_by_column_become_dotted_names(read):
    table = read('{"home": {"0": {"city": "Oslo"}, "1": {"zone": 2}}, "y": {"1": "b", "0": "a"}}')
    assert table.text().rows() == [("Oslo", None, "a"), (None, "2", "b")]


def test_long_texts_are_counted_in_full_though_judged_from_a_sample(read, monkeypatch):
    content = one_column([f"review {n % 900} " * 20 if n % 100 else "" for n in range(1000)])
    whole = read(content).profile
    monkeypatch.setattr(value_counts, "MAX_DISTINCT_BYTES", 20_000)
    monkeypatch.setattr(grid, "BATCH_BYTES", 20_000)
    assert read(content).profile == whole
    assert (whole.columns[0].n_distinct, whole.columns[0].n_missing) == (891, 10)


def test_a_very_wide_table_counts_values_only_where_there_are_few(read, monkeypatch):
    monkeypatch.setattr(table_profiler, "_VALUE_COUNTS_BYTES", 1000)
    many, few = read(one_column([f"shop {n % 50}" for n in range(200)])).profile.columns
    assert (many.n_distinct, many.value_counts) == (50, None)
    assert few.value_counts == {"a": 100, "b": 100}


def test_quoted_lists_of_one_length_are_not_split_at_their_spaces(read):
    cells = [f"[{n}, 2, 3, 4, {n}]" for n in range(12)]
    assert read(one_column(cells)).text()["x"].to_list() == cells


def test_a_saved_table_with_a_changed_byte_is_refused(read, tmp_path):
    read(FORMS["csv"]).save(path := tmp_path / "table")
    path.write_bytes(path.read_bytes().replace(b"PAR1", b"PAR2"))
    with pytest.raises(TableError, match="damaged"):
        Table.open(path).text()
