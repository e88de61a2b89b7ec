"""Text as other programs export it: stacked headers, row names, rows in quotes, old encodings."""

import csv

import pytest

from tests.core.tables.samples import as_csv, as_xlsx, meaning, spelled, warning
from wagwalsh.errors import TableError

ANSWERS = [
    [str(5100000 + 37 * n), ["No", "Yes"][n % 2], str(n % 3), str(n % 5), ["North", "South"][n < 9]]
    for n in range(30)
]
MONKEY = ["Respondent ID", "Do you cycle?", "Rank these", "", "Region"]
QUALTRICS = ["ResponseId", "Q1", "Q2_1", "Q2_2", "Q3"]
QUESTIONS = ["Response ID", "Do you cycle?", "Rank these,\nplease - Tea", "Rank - Milk", "Where?"]
IMPORT_IDS = [f'{{"ImportId":"QID{n}","timeZone":"Europe/Oslo"}}' for n in range(5)]
HEADERS = {
    "SurveyMonkey": (
        [MONKEY, ["", "Response", "Tea", "Milk", "Open-Ended Response"]],
        ["Respondent ID", "Do you cycle?", "Rank these: Tea", "Rank these: Milk", "Region"],
    ),
    "SurveyMonkey, with a scale": (
        [MONKEY, ["", "Response", "1", "2", "Response"]],
        ["Respondent ID", "Do you cycle?", "Rank these: 1", "Rank these: 2", "Region"],
    ),
    "SurveyMonkey, with its first column renamed": (
        [["id", "a", "b", "c", "d"], ["", *["Response"] * 4]],
        ["id", "a", "b", "c", "d"],
    ),
    "SurveyMonkey, without its own columns": (
        [["Zip?", *MONKEY[1:]], ["Response", "Response", "Tea", "Milk", "Response"]],
        ["Zip?", "Do you cycle?", "Rank these: Tea", "Rank these: Milk", "Region"],
    ),
    "Qualtrics": ([QUALTRICS, QUESTIONS, IMPORT_IDS], QUALTRICS),
    "Qualtrics, without import ids": ([QUALTRICS, QUESTIONS], QUALTRICS),
    "merged cells": (
        [["id", "cycles", "Rank", "", "region"], ["", "", "tea", "milk", ""]],
        ["id", "cycles", "tea", "milk", "region"],
    ),
    "groups over repeated names": (
        [["who", "", "tea", "milk", "who"], ["id", "cycles", "rank", "rank", "region"]],
        ["id", "cycles", "tea: rank", "milk: rank", "region"],
    ),
}


@pytest.mark.parametrize("save", [as_csv, lambda rows: as_xlsx(data=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize("export", HEADERS)
def test_a_header_of_several_rows_gives_names_and_no_data(read, export, save):
    header, names = HEADERS[export]
    for rows, answers in [
        (header + ANSWERS, ANSWERS),
        (header + ANSWERS[:2], ANSWERS[:2]),
        ([["Our survey"], [], *header, *ANSWERS[:15], *header, *ANSWERS[15:]], ANSWERS),
    ]:
        table = read(save(rows))
        assert table.profile.names == names
        assert [*map(list, table.text().rows())] == answers


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ("a,b,y", "Antwort,Antwort,Antwort"),
        ("a,b,y", "Response,Other (please specify),Response"),
        ("Q1,Q2,Q3", "Your age group,Do you swim?,Region"),
    ],
)
def test_labels_over_columns_of_words_are_no_row(read, names, labels):
    table = read(f"{names}\n{labels}\n" + "old,yes,north\nyoung,no,south\n" * 9)
    assert (table.profile.names, table.profile.n_rows) == (names.split(","), 18)
    assert "line 2" in warning(table, "skipped_lines")


def test_two_levels_of_names_from_pandas_are_joined(read):
    table = read(",a,a,b,b\n,mean,sd,mean,sd\n0,1.5,2,3,4\n1,2.5,3,4,5\n")
    assert table.profile.names[1:] == ["a: mean", "a: sd", "b: mean", "b: sd"]
    assert "Lines 1 and 2" in warning(table, "header_assumed")


def test_a_header_that_was_set_is_one_row(read):
    content = "note,kind\n,Response\nq,Request\n"
    assert read(content, header=True).profile.n_rows == 2


@pytest.mark.parametrize(
    "start",
    [
        ",lead,zinc\nS0,<5,<5\n",
        "id,lead,zinc\n,<0.4,<1\n",
        "id,lead,zinc\n,,<1\n",
        ",lead,zinc\nS0,12:30,12:30\n",
        "id,lead,zinc\nS0,1,2\n,,\nS9,<0.4,<1\n",
        "gene,0h,24h\nS0,1,2\n",
    ],
)
def test_bounds_and_times_below_the_names_are_data(read, start):
    table = read(start + "S1,1.2,2.2\nS2,0.9,1.5\nS3,2.2,3.1\n")
    names, *rows = (line.split(",") for line in start.splitlines() if line != ",,")
    assert (table.profile.names[1:], table.profile.n_rows) == (names[1:], len(rows) + 3)


def test_units_above_plain_numbers_could_be_names_or_data(read):
    with pytest.raises(TableError, match="both look like column names"):
        read("id,lead,zinc\nS0,5 kg,7 cm\nS1,1.2,2.2\nS2,0.9,1.5\nS3,2.2,3.1\n")


@pytest.mark.parametrize(
    "content",
    [
        "arm,outcome,y\n,Response,a\nB,No response,b\n",
        "arm,outcome\n,Response\nB,No response\nA,Response\n",
    ],
)
def test_a_surveys_marker_among_data_is_data(read, content):
    assert read(content).profile.n_rows == content.count("\n") - 1


def test_answers_that_look_like_a_second_header_are_data(read):
    assert read("kind,y\n" + "Response,a\nRequest,b\n" * 5).profile.n_rows == 10
    assert (
        read(",name,colour,y\np0,,red,\n" + "p1,Al,red,a\np2,Bo,blue,b\n" * 5).profile.n_rows == 11
    )
    assert read("smoker,married,y\n" + "Smoker,Married,a\nNo,No,b\n" * 5).profile.n_rows == 10


@pytest.mark.parametrize(
    ("separator", "quote", "row_name"),
    [
        (",", '"', "{}"),
        (",", "", "{}"),
        (" ", '"', "Mazda {}"),
        (";", '"', "{}7"),
        ("\t", "", "g{}"),
    ],
)
def test_the_first_cell_of_an_r_row_is_its_name(read, separator, quote, row_name):
    rows = [[f"{quote}{name}{quote}" for name in ("u", "y")]]
    rows += [[f"{quote}{row_name.format(n)}{quote}", str(n % 4), "ab"[n % 2]] for n in range(1, 41)]
    table = read("\n".join(map(separator.join, rows)))
    assert table.profile.names == ["column_1", "u", "y"]
    assert table.text().row(-1) == (row_name.format(40), "0", "a")
    assert "as R writes it" in warning(table, "row_names_assumed")


def test_a_comma_in_every_first_cell_is_not_a_row_name(read):
    with pytest.raises(TableError, match="3 cells"):
        read("amount,y\n" + "".join(f"{n * 17},50,a\n" for n in range(40)))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("padding", ["", ";;"])
def test_whole_rows_in_quotes_are_taken_out_of_them(read, clean, separator, padding):
    lines = as_csv(spelled(), separator, quoting=csv.QUOTE_ALL).splitlines()
    quoted = as_csv([[line] for line in lines]).replace("\n", padding + "\n")
    assert meaning(read(quoted)) == clean


def test_only_some_rows_may_be_in_quotes(read):
    assert read('"n,y"\n"1,0"\n"2,1"\n').profile.names == ["n", "y"]
    table = read('n,name,y\n1,Al,a\n"2,""Bo, Jr"",b"\n3,Cy,a\n')
    assert table.text().row(1) == ("2", "Bo, Jr", "b")


@pytest.mark.parametrize("cells", [["Last, First", "Li, Al", "Ng, Bo"], ["tags", "a,b", "c,d"]])
def test_one_column_of_cells_in_quotes_stays_one(read, cells):
    table = read(as_csv([[cell] for cell in cells]))
    assert table.text().to_dict(as_series=False) == {cells[0]: cells[1:]}


@pytest.mark.parametrize(
    "cell", ["Hi\n---\nBye", "Run\n```sh\nls\n```\nnow", "a\n\n|---|---|\nb", 'say\n"hi" , ok']
)
def test_every_line_of_a_quoted_cell_is_kept(read, cell):
    rows = [["note", "n", "y"], ["plain", "1", "a"], [cell, "2", "b"], ["```ls```", "3", "a"]]
    assert [*map(list, read(as_csv(rows)).text().rows())] == rows[1:]


def cities(words):
    return as_csv([["city", "n", "note"], *([words[n % len(words)], n, "fine"] for n in range(90))])


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", ["Москва", "Казань"]),
        ("cp1253", ["Αθήνα", "Πάτρα", "Λάρισα"]),
        ("cp1250", ["Łódź", "Kraków", "Gdańsk", "Poznań"]),
        ("cp1255", ["ירושלים", "חיפה"]),
        ("cp1256", ["القاهرة", "نعم"]),
        ("cp932", ["東京", "はい", "いいえ"]),
        ("gb18030", ["北京", "上海", "是"]),
        ("cp949", ["서울", "부산", "아니오"]),
    ],
)
def test_other_alphabets_are_read_and_shown(read, encoding, words):
    table = read(cities(words).encode(encoding))
    assert table.profile.columns[0].samples == words
    assert words[0] in warning(table, "encoding_assumed")


@pytest.mark.parametrize("word", ["£a", "Ñ", "Genève", "Tromsø", "m³", "«\xa0voilà\xa0»", "SÃO"])
def test_western_text_is_not_taken_for_another_alphabet(read, word):
    table = read(cities([word, "x"]).encode("cp1252"))
    assert table.text()["city"][0] == word


@pytest.mark.parametrize("word", ["café…”", "cm³a", "Smith†a", "“IRMÃ”"])
def test_signs_beside_letters_are_not_refused_as_garbled(read, word):
    assert read(cities([word, "Genève"]).encode("cp1252")).text()["city"][0] == word


@pytest.mark.parametrize("order", [1, -1])
def test_two_encodings_in_one_file_are_refused(read, order):
    parts = ["Zürich,1,a\n".encode() * 30, "Genève,2,b\n".encode("cp1252") * 30][::order]
    content = b"city,n,y\n" + b"".join(parts)
    with pytest.raises(TableError, match=r"'ZÃ¼'.*`encoding`"):
        read(content)
    assert read(content, encoding="cp1252").profile.n_rows == 60
