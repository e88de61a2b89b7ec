"""First and last lines that are easily misjudged, and files of one or two columns."""

import pytest

from tests.core.tables.samples import warning
from wagwalsh.errors import TableError


@pytest.mark.parametrize("closing", ["Average,4\n", "Mean:,4\n", "Total,12\nAvg,4\n"])
def test_averages_that_close_a_table_are_skipped(read, closing):
    table = read("shop,sales\nnorth,3\nsouth,5\neast,4\n" + closing)
    assert table.profile.n_rows == 3
    assert "line 5" in warning(table, "skipped_lines")


def test_averages_that_are_a_rating_are_kept(read):
    ratings = "rating,sales\n" + "Good,5\nPoor,1\n" * 200
    assert read(ratings + "Average,3\nGood,4\nAverage,2\n").profile.n_rows == 403
    assert read(ratings + "Average,3\nAverage,2\n").profile.n_rows == 402
    assert read("rating\nGood\nPoor\nAverage\n", header=True).profile.n_rows == 3


@pytest.mark.parametrize(
    "cells", [["New York", "San Jose", "Le Mans"], ["2024-01-31 10:00", "2024-02-01 11:30"]]
)
def test_two_words_under_one_name_are_one_column(read, cells):
    assert read("\n".join(["x", *cells])).text().to_dict(as_series=False) == {"x": cells}


def test_two_words_on_every_line_are_refused_until_settled(read):
    content = "home town\nNew York\nSan Jose\n"
    with pytest.raises(TableError, match=r"'home town'.*`separator`"):
        read(content)
    assert read(content, separator="comma").profile.names == ["home town"]
    assert read(content, separator="whitespace").profile.names == ["home", "town"]
    assert read("size y\n1 a\n2 b\n").profile.names == ["size", "y"]
    assert read("colour  y\nred     a\nblue    b\n").profile.names == ["colour", "y"]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (" x | y\n---+---\n 1 | a\n 2 | b\n(2 rows)\n\n", [("1", "a"), ("2", "b")]),
        ("x|y\n1|a\n(1 row)\n", [("1", "a")]),
        (" x\n---\n 1\n 2\n(2 rows)\n", [("1",), ("2",)]),
        ("x y\n1 a\n2 b\n\n(2 rows affected)\n", [("1", "a"), ("2", "b")]),
    ],
)
def test_row_counts_of_a_database_are_skipped(read, content, rows):
    table = read(content)
    assert table.text().rows() == rows
    assert "row" in warning(table, "skipped_lines")


@pytest.mark.parametrize("body", ["0,1.5\n1,2.5\n2,4\n", "0,a\n1,b\n2,c\n", "p,1\nq,2\nr,4\n"])
@pytest.mark.parametrize("header", [None, True])
def test_unnamed_index_beside_one_name_is_a_header(read, body, header):
    profile = read(",x\n" + body, header=header).profile
    assert (profile.names, profile.n_rows) == (["column_1", "x"], 3)
    assert read(",Title\nk,x\n" + body, header=header).profile.names == ["k", "x"]
