"""Finding the table in a file, and refusing what can be read in two ways."""

import gzip

import polars as pl
import pydantic
import pytest

from tests.core.tables.samples import as_csv, as_parquet, as_xlsx, spelled, warning
from wagwalsh.errors import TableError
from wagwalsh.tables.table import Table

GOOD = "".join(
    f"{row * 3 % 7},{'red' if row % 3 else 'blue'},{'ab'[row % 2]}\n" for row in range(9)
)
HEADED = "size,colour,y\n" + GOOD


def rows_of(table):
    return [list(row) for row in table.text().rows()]


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (HEADED + "1,red\n" + GOOD, ["line 11", "2 cells", "`ragged`"]),
        (HEADED + "1,red,a,b\n", ["line 11", "4 cells", "`ragged`"]),
        (HEADED + "oops\n" + GOOD, ["line 11", "1 cell"]),
        (HEADED + "1", ["line 11", "1 cell"]),
        (HEADED + GOOD * 50 + "1,red\n", ["line 461"]),
        (HEADED.replace("\n", ",\n") + "1,a,\n", ["line 11"]),
        ('size,colour,y\n1,"two\nlines",a\n2,red\n' + GOOD, ["line 4"]),
        ("a,b,c\n" + "1,5,2,5,3,5\n2,5,3,5,4,5\n" * 4, ["line 2", "6 cells"]),
        (HEADED + '1,"red,a\n' + GOOD, ["line 11", "never closed", "`quote`"]),
        (HEADED + '1,"red,a\n2,"blue",b\n', ["line 11", "`quote`"]),
        (HEADED + '1,"red,a\n' + GOOD + '2,blue",b\n', ["line 11", "line 21", "`quote`"]),
        ("size,size,y\n" + GOOD, ["1 and 2", "'size'", "`rename_duplicates`"]),
        (HEADED + "colour,size,y\nred,1,a\n", ["line 11", "another order"]),
        ("one,two,three\n" + HEADED, ["Lines 1 and 2", "`start_line`"]),
        ("a,b,y\n" + "1,2,p\n3,4,q\n" * 3 + "\nname,mean,sd\na,1,2\n", ["Another table", "line 9"]),
        ("1,2\n" + "1,2,3,4,a\n5,6,7,8,b\n" * 3, ["line 1", "2 cells"]),
        ("note\ty\n" + '"so" very nice\ta\n' * 9, ["line 2", "`quote`"]),
        ("", ["empty"]),
        (" \n\n,,\n", ["empty"]),
        ("size,colour,y\n", ["no rows"]),
        ("a,b\n1,é\n".encode() + b"2,x\n" * 200_000 + b"3,\xff\n", ["line 200003", "`encoding`"]),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), ["binary"]),
        (b"%PDF-1.7\n", ["PDF"]),
        ("<!DOCTYPE html>\n<html>a,b</html>", ["web page"]),
        (gzip.compress(HEADED.encode())[:-12], ["gzip", "cut short"]),
        (as_xlsx(data=spelled())[:-100], ["workbook", "damaged"]),
        (as_xlsx(data=[]), ["empty"]),
        (as_parquet(pl.DataFrame({"a": [1, 2]}))[:-9], ["Parquet", "cut short"]),
        (as_parquet(pl.DataFrame({"a": []})), ["no rows"]),
        ('[{"a": 1},\n{"a": 2', ["JSON", "line 2"]),
        ('{"a": 1}\n{"a": 2}\n[3]\n', ["line 3", "not an object"]),
        ('[{"a": 1, "a": 2}]', ["'a' twice"]),
        ('{"a": [1, 2], "b": [1]}', ["one length"]),
        ('{"columns": ["a", "b"], "data": [[1, 2], [3]]}', ["Row 2"]),
        ('[{"a": "\\ud800"}]', ["half of a character"]),
        ("[" * 100_000, ["nested"]),
        ("[]", ["no rows"]),
        ("@relation r\n@attribute a real\n@attribute b real\n@data\n1,2\n3\n", ["line 6"]),
        ("@relation r\n@attribute a string\n@data\n'open\n", ["line 4", "quote"]),
        ("@relation r\n@attribute a real\n@data\n{4 1}\n", ["Line 4", "sparse"]),
        ("@relation r\n@attribute a real\n", ["@data"]),
    ],
    ids=lambda value: " ".join(value) if isinstance(value, list) else "",
)
def test_a_faulty_file_is_refused_with_its_cause(read, content, parts):
    with pytest.raises(TableError) as refusal:
        read(content)
    assert all(part in str(refusal.value) for part in parts), refusal.value


def test_ragged_rows_can_be_skipped_or_padded(read):
    skipped = read(HEADED + "1,red\n1,red,a,b\n", ragged="skip")
    assert skipped.profile.n_rows == 9
    assert "line 11" in warning(skipped, "ragged_rows")
    assert rows_of(read(HEADED + "1,red\n", ragged="pad"))[-1] == ["1", "red", None]
    with pytest.raises(TableError, match="line 11"):
        read(HEADED + "1,red,a,b\n", ragged="pad")


def test_each_option_settles_what_its_message_says(read):
    assert read("a,a,a_2\n" + GOOD, rename_duplicates=True).profile.names == ["a", "a_3", "a_2"]
    assert read("a,a,y\n" + GOOD, names=["p", "q", "r"]).profile.names == ["p", "q", "r"]
    assert rows_of(read(HEADED + '1,"red,a\n', quote="none"))[-1] == ["1", '"red', "a"]
    merged = read(HEADED + '1,"red,a\n2,blue",b\n', quote="double")
    assert rows_of(merged)[-1] == ["1", "red,a\n2,blue", "b"]
    for line, first in [(1, "mass"), (2, "kg")]:
        table = read("mass,length,y\nkg,m,class\n" + "1,2,a\n4,3,b\n" * 3, start_line=line)
        assert (table.profile.names[0], table.profile.n_rows) == (first, 6)
    assert read("size,colour,y\nhuge,teal,c\n" + GOOD, start_line=1).profile.n_rows == 10


def test_what_was_detected_can_be_overridden(read):
    assert read(HEADED, header=False).profile.n_rows == 10
    assert read(GOOD, header=True).profile.names == ["0", "blue", "a"]
    assert read(HEADED.replace(",", "~"), separator="~").profile.names == ["size", "colour", "y"]
    assert "`separator`" in warning(read(HEADED.replace(",", "~")), "one_column")
    cyrillic = HEADED.replace("red", "красный").encode("cp1251")
    assert rows_of(read(cyrillic, encoding="cp1251"))[1][1] == "красный"


@pytest.mark.parametrize(
    ("options", "error", "match"),
    [
        ({"names": ["a"]}, TableError, "1 name, but the table has 3"),
        ({"kinds": {"color": "text"}}, TableError, "nearest name is 'colour'"),
        ({"kinds": {"colour": "numeric"}}, TableError, "'blue' at line 2"),
        ({"start_line": 99}, TableError, "`start_line`"),
        ({"encoding": "utf-32"}, TableError, "`encoding`"),
        ({"encoding": "zip"}, pydantic.ValidationError, "not a known text encoding"),
        ({"separator": "::"}, pydantic.ValidationError, "one character"),
    ],
)
def test_a_wrong_option_is_named(read, options, error, match):
    with pytest.raises(error, match=match):
        read(HEADED, **options)


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("colour,y\n" + "red,a\nblue,b\n" * 5, ["colour", "y"], 10),
        ("red,a\nblue,b\n" * 5, ["column_1", "column_2"], 10),
        ("Survey\n\ncolour,y\n" + "red,a\nblue,b\n" * 5, ["colour", "y"], 10),
        ("colour,y\nred,a\n", ["colour", "y"], 1),
        (("colour,y\n" + "red,a\nblue,b\n" * 5) * 2, ["colour", "y"], 20),
        ("1.5,red\n", ["column_1", "column_2"], 1),
        ("2019,2020,y\n" + "5,7,a\n3,1,b\n" * 5, ["2019", "2020", "y"], 10),
        ("0,1,2,3\n" + "0.5,7,1,1\n3,1,2,0\n" * 5, ["0", "1", "2", "3"], 10),
        ("1,2,a\n" + "5,7,a\n3,1,b\n" * 5, ["column_1", "column_2", "column_3"], 11),
        (",,a\n" + GOOD * 2, ["column_1", "column_2", "column_3"], 19),
        ("oops,red,a\n" + GOOD, ["column_1", "column_2", "column_3"], 10),
        ("size,colour,y\noops,red,a\n" + GOOD, ["size", "colour", "y"], 10),
        (",size,y\n0,5,a\n1,3,b\n", ["column_1", "size", "y"], 2),
        ('"size" "y"\n"1" 5 "a"\n"2" 3 "b"\n"3" 4 "a"\n', ["column_1", "size", "y"], 3),
        ("Exported,2024-05-01\n\nsize,y\n" + "5,a\n3,b\n" * 5, ["size", "y"], 10),
        (
            "My shop's export\n\nsize colour y\n" + GOOD.replace(",", " "),
            ["size", "colour", "y"],
            9,
        ),
        ("#,size,y\n1,5,a\n2,3,b\n", ["#", "size", "y"], 2),
        ("# size colour y\n" + GOOD.replace(",", " "), ["size", "colour", "y"], 9),
        ("size\n5\n3\n", ["size"], 2),
        ("doors,y\n5+,c\n" + "2,a\n3,b\n4,a\n5+,b\n" * 5, ["doors", "y"], 21),
        (("p,y\nrare,c\n" + "red,a\nblue,b\n" * 5).replace("\n", "\r\r\n"), ["p", "y"], 11),
        ("By,the shop\n\ncolour,y\n" + "red,a\nblue,b\n" * 5, ["colour", "y"], 10),
        ("a,b,y\n" + "a,b,no\nb,a,yes\nb,b,no\n" * 4, ["a", "b", "y"], 12),
        ("".join(f"T{n},{'ab'[n % 2]}\n" for n in range(12)), ["column_1", "column_2"], 12),
        (HEADED + "\n,,a\n", ["size", "colour", "y"], 10),
        ("firm,size\n" + "Total,5\nShell,3\n" * 4 + "Total,6\n", ["firm", "size"], 9),
        (HEADED + ",red,\n", ["size", "colour", "y"], 10),
        ("1,5;2,5;a\n2,5;3,5;b\n" * 3, ["column_1", "column_2", "column_3"], 6),
        ("1,5 2,5 a\n2,5 3,5 b\n" * 3, ["column_1", "column_2", "column_3"], 6),
        ("5,New York,a\n3,San Jose,b\n" * 3, ["column_1", "column_2", "column_3"], 6),
        ("size,tags,y\n" + "5,p;q,a\n3,q;r,b\n" * 3, ["size", "tags", "y"], 6),
        ("size,\tcolour,\ty\n" + GOOD.replace(",", ",\t"), ["size", "colour", "y"], 9),
        ("mass, kg;y\n" + "1,5;a\n2,5;b\n" * 3, ["mass, kg", "y"], 6),
        ("[size],[y]\n5,a\n3,b\n", ["[size]", "[y]"], 2),
    ],
)
def test_the_header_and_separator_are_found(read, content, names, n_rows):
    profile = read(content).profile
    assert profile.n_rows == n_rows
    assert profile.names == names


@pytest.mark.parametrize(
    "cell", ['say "hi", twice', "two\nlines", "it's", "'; x; '", "a\\b", "#1", "a;b|c"]
)
def test_a_quoted_cell_keeps_its_text(read, cell):
    assert rows_of(read(HEADED + as_csv([[1, cell, "a"]])))[-1] == ["1", cell, "a"]


def test_a_comma_in_a_title_does_not_choose_the_separator(read):
    rows = "".join(f"n{row};{row},5;{'ab'[row % 2]}\n" for row in range(30))
    assert read("Sales, 2024\nname;price, EUR;y\n" + rows).profile.names[-1] == "y"


def test_a_number_with_a_unit_names_a_column_of_plain_numbers(read):
    rows = "".join(f"s{row},0.{row},1.{row}\n" for row in range(30))
    assert read("Study A,run 2,\nsample,400nm,500nm\n" + rows).profile.names[1] == "400nm"
    with pytest.raises(TableError, match="Another table"):
        read(f"sample,a,b\n{rows}\nsample,24h,48h\n{rows}")


def test_quotes_may_be_escaped_with_a_backslash(read):
    assert rows_of(read(HEADED + '1,"say \\"hi\\"",a\n'))[-1] == ["1", 'say "hi"', "a"]


def test_a_workbook_names_the_sheets_that_it_did_not_read(read):
    book = as_xlsx(north=[["a", "y"], [1, "p"]], south=[["b", "y"], [2, "q"]])
    assert "'south'" in warning(read(book), "other_sheets")
    for sheet in ("South", "2"):
        assert read(book, sheet=sheet).profile.names == ["b", "y"]
    with pytest.raises(TableError, match="'north', 'south'"):
        read(book, sheet="east")


def test_a_message_about_a_workbook_gives_the_row_of_the_sheet(read):
    rows = [[], [], [None, "size", "y"], *([None, size, "a"] for size in [4, 8, "oops", 2, 9, 7])]
    assert "'oops' at row 6" in warning(read(as_xlsx(data=rows)), "unreadable_cells")


def test_nested_json_objects_become_dotted_names(read):
    table = read('[{"home": {"city": "Oslo"}, "tags": ["a"]}, {"home": {"city": "Bern"}}]')
    assert table.text().to_dicts()[0] == {"home.city": "Oslo", "tags": '["a"]'}


def test_a_file_that_is_no_saved_table_does_not_open(tmp_path):
    (tmp_path / "plain.parquet").write_bytes(as_parquet(pl.DataFrame({"a": [1]})))
    with pytest.raises(TableError, match="not a saved table"):
        Table.open(tmp_path / "plain.parquet")


@pytest.mark.parametrize(
    ("line", "cells"),
    [
        ("1\xa0200 New\xa0York a", ["1\xa0200", "New\xa0York", "a"]),
        ("1\xa0200\xa0a", ["1", "200", "a"]),
        ("\xa01 \xa0 200\xa0\xa0a\xa0", ["1", "200", "a"]),
    ],
)
def test_a_no_break_space_pads_or_joins_cells_between_spaces(read, line, cells):
    assert rows_of(read("n m y\n" + "3 4 b\n5 6 a\n" * 5 + line))[-1] == cells


@pytest.mark.parametrize("separator", ", ")
@pytest.mark.parametrize(("written", "cell"), [("'Paris, TX'", "Paris, TX"), ("'tis'", "'tis'")])
def test_rare_single_quotes_enclose_only_a_cell_that_needs_them(read, separator, written, cell):
    rows = [["n", "city", "y"], *[["3", "Oslo", "a"]] * 15, ["1", written, "b"]]
    assert rows_of(read("\n".join(map(separator.join, rows))))[-1] == ["1", cell, "b"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("n_before", [2, 70_000])
def test_an_accent_is_read_wherever_it_first_comes(read, encoding, n_before):
    content = "BMI,city\n" + "1,x\n" * n_before + "2,Tromsø\n"
    assert read(content.encode(encoding)).profile.columns[1].samples == ["x", "Tromsø"]


@pytest.mark.parametrize("separator", ["\t", ", "])
def test_choices_joined_by_semicolons_do_not_outweigh_the_separator(read, separator):
    rows = [("tags", "x", "y"), *((f"a{n};b{n}", str(n * 1.5), "ab"[n % 2]) for n in range(40))]
    assert read("\n".join(map(separator.join, rows))).profile.names == ["tags", "x", "y"]
