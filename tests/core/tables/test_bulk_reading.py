"""Polars splits the regular lines of a file, and the table is the one that Python alone reads."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wagwalsh.errors import WagwalshError
from wagwalsh.tables.reading import grid, row_filter, source
from wagwalsh.tables.reading.formats import delimited, regular_lines

HEADER = "name,size,note"
USUAL = ["ann,1,x", '"Lee, Bo",2.5,', ',3,"a ""b"""', "é,4,don't", "x^2,5,y"]
ODD_LINES = [
    *(HEADER, " NAME ,Size,note", "ｎame,size,note", "size,name,note", f"\ufeff{HEADER}"),  # noqa: RUF001
    *("", ",,", " , ,\u200b", "\u200b,\u200b,", "Part two,,", "# remark", "Total,9,", ",Sum:,9"),
    *("Average,9,", "(9 rows),,", "(9,rows),", "---,---,---", "```,,", "a,b", "a,b,c,d", "a,b,c,"),
    *('a,1,"open', 'shut",2,b', 'a,1,"', "\ufeffann,1,x", "\ufeff", "a,1,\udce9", "Zoë,Zürich,"),
]
ODD_CELLS = st.sampled_from(
    ["", "a", "'=1", "' -1", '"\'+a"', '"a" ', ' "a,b"', '" a"', 'a"b', '"a"b', '""', '"a\nb"']
) | st.text(" \t\xa0\u2003\x85\x1c\0\r'\"\\-|a1", max_size=3)
LINES = st.one_of(
    st.lists(st.sampled_from(USUAL), min_size=3, max_size=6).map("\n".join),
    st.sampled_from(ODD_LINES),
    st.lists(ODD_CELLS, min_size=3, max_size=3).map(",".join),
)


def outcome(read, content, **options):
    try:
        table = read(content, **options)
    except WagwalshError as error:
        return type(error), str(error)
    tiles, columns = table.cells.tiles, range(len(table.profile.columns))
    rows = [row for batch in table.cells.batches(columns) for row in batch.rows()]
    return table.profile, rows, tiles.spare, tiles.blank_lines().to_list()


def by_python(read, content, **options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited.Dialect, "is_standard", False)
        return outcome(read, content, **options)


@given(
    st.lists(LINES, max_size=10),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([None, "double", "single", "none"]),
    st.sampled_from([30, 200, 10_000]),
)
def test_odd_lines_among_regular_ones_are_read_the_same(read, lines, separator, end, quote, block):
    text = "\n".join([HEADER, *USUAL, *USUAL, *lines, *USUAL[: len(lines) % 5], ""])
    text = text.replace(",", separator).replace("\n", end)
    text = text.replace('"', "'") if quote == "single" else text
    content = text.encode(errors="surrogateescape")[: -1 if len(lines) % 3 else None]
    options = {"separator": separator, "quote": quote, "encoding": "utf-8"}
    options["ragged"] = "skip" if len(lines) % 4 else "refuse"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(source, "_BLOCK", 8)
        patch.setattr(row_filter, "_SAMPLE_ROWS", 8)
        patch.setattr(regular_lines, "_MIN_ROWS", 1)
        patch.setattr(regular_lines, "_BLOCK", block)
        patch.setattr(grid, "BATCH_CELLS", 50)
        assert outcome(read, content, **options) == by_python(read, content, **options)


@pytest.mark.parametrize("odd", ["", "a,b", "Total,9,", HEADER, 'a,1,"open'])
def test_python_sees_few_rows_of_a_long_file(read, monkeypatch, odd):
    content = "\n".join([HEADER, *USUAL * 1000, odd, *USUAL * 1000])
    expected, seen = by_python(read, content), []
    split_rows = delimited.split_rows

    def watched(lines, *arguments):
        return split_rows((seen.append(line) or line for line in lines), *arguments)

    monkeypatch.setattr(delimited, "split_rows", watched)
    assert outcome(read, content) == expected
    assert len(seen) < 3000


@pytest.mark.parametrize("width", [2, 300])
def test_a_wide_file_is_read_the_same(read, width):
    rows = [",".join(str((n + j) % 7) for j in range(width)) for n in range(900)]
    content = "\n".join([",".join(f"x{j}" for j in range(width)), *rows])
    assert outcome(read, content) == by_python(read, content)


@pytest.mark.parametrize("faults", [(b"a,b", b"a,1,\xe9"), (b"a,1,\xe9", b"a,b"), (b"a" * 5000,)])
def test_the_first_fault_of_a_long_file_is_named(read, monkeypatch, faults):
    monkeypatch.setattr(source, "_MAX_LINE", 5000)
    monkeypatch.setattr(source, "_BLOCK", 100)
    content = b"\n".join([HEADER.encode(), *[b"ann,1,x"] * 2000, *faults, b"ann,1,x"])
    with pytest.raises(WagwalshError, match=r"(?i)line 2002\b"):
        read(content, encoding="utf-8")
