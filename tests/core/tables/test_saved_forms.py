"""A file as people save or type it gives the same table as a clean one."""

import csv
import gzip
import json
import unicodedata

import pandas as pd
import polars as pl
import pytest

from tests.core.tables.samples import (
    NAMES,
    as_csv,
    as_parquet,
    as_xlsx,
    meaning,
    people,
    people_frame,
    spelled,
    warning,
)
from wagwalsh.tables.table import Table

ROWS = spelled()
HEADER, BODY = ROWS[0], ROWS[1:]
CSV = as_csv(ROWS)
BLANK = [""] * len(NAMES)
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in people()]
PANDAS = pd.DataFrame(RECORDS).astype({"joined": "datetime64[ns]"})


def padded(*cells):
    return [*cells, *BLANK[len(cells) :]]


def swapped(text):
    return text.translate(str.maketrans(",.", ".,"))


def dates(form):
    return as_csv(spelled(joined=lambda date: date.strftime(form)))


def gaps(marker):
    return as_csv([[cell or marker for cell in row] for row in ROWS])


def negatives(form):
    return as_csv(spelled(change=lambda value: form.format(-value) if value < 0 else str(value)))


def continental(income):
    return as_csv(spelled(income=income, change=lambda value: swapped(str(value))), ";")


def dumps(document, **options):
    return json.dumps(document, default=str, **options)


def arff(rows):
    kinds = ["string", "integer", "real", "numeric", 'date "yyyy-MM-dd"']
    kinds += ["{Zürich, Tromsø, 'São Paulo', 'New York'}", "{true,false}", "{yes,no}"]
    head = [f"@ATTRIBUTE '{name}' {kind}" for name, kind in zip(NAMES, kinds, strict=True)]
    return "\n".join(["% Who's left", "", "@relation people", *head, "@data", "% Rows", *rows])


FORMS = {
    "semicolons": as_csv(ROWS, ";"),
    "tabs": as_csv(ROWS, "\t"),
    "pipes": as_csv(ROWS, "|"),
    "aligned with spaces": "\n".join(
        "".join(f"{f'{chr(34)}{c}{chr(34)}' if ' ' in c else c or 'NA':>14}" for c in row)
        for row in ROWS
    ),
    "markdown": "\n".join(
        "| " + " | ".join(row) + " |" for row in [HEADER, ["---"] * len(NAMES), *BODY]
    ),
    "code fence": f"```csv\n{CSV}```\n",
    "sep line": "sep=;\n" + as_csv(ROWS, ";"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "single quotes": as_csv(ROWS, quoting=csv.QUOTE_ALL, quotechar="'"),
    "padding around quotes": as_csv(ROWS, quoting=csv.QUOTE_ALL).replace('","', '" , "'),
    "padded cells": as_csv([[f"  {cell}\t" for cell in row] for row in ROWS]),
    "windows line ends": as_csv(ROWS, lineterminator="\r\n"),
    "mac line ends": as_csv(ROWS, lineterminator="\r"),
    "end-of-file mark": CSV + "\x1a",
    "utf-8 mark": CSV.encode("utf-8-sig"),
    "utf-16": as_csv(ROWS, "\t").encode("utf-16"),
    "utf-16 with no mark": CSV.encode("utf-16-be"),
    "utf-32": CSV.encode("utf-32"),
    "windows-1252": CSV.encode("cp1252"),
    "separate accents": unicodedata.normalize("NFD", CSV),
    "no-break spaces": CSV.replace(" ", "\N{NO-BREAK SPACE}"),
    "capitals": CSV.upper(),
    "mixed case": as_csv([HEADER, *BODY[:30], *([c.upper() for c in row] for row in BODY[30:])]),
    "title": "Customers, by city\n\n" + CSV,
    "padded title": as_csv([padded("Customers"), BLANK, *ROWS]),
    "export details": "Exported,2024-05-01\nRows,40\n# by the shop, nightly\n" + CSV,
    "group names": as_csv([["who", "who", "money", "money", "who", "who", "who", "y"], *ROWS]),
    "units": as_csv([HEADER, padded("", "years", "EUR", "%"), *BODY]),
    "dashes for units": as_csv([HEADER, padded("", "-", "-", "-"), *BODY]),
    "empty rows": as_csv([[], HEADER, [], *BODY[:9], BLANK, ["  "], *BODY[9:], BLANK, []]),
    "empty columns": as_csv([["", *row[:3], "", *row[3:], "", ""] for row in ROWS]),
    "repeated header": as_csv([*ROWS[:20], HEADER, *ROWS[20:]]),
    "second section": as_csv([*ROWS[:20], [], ["Part two"], HEADER, *ROWS[20:]]),
    "joined files": b"".join(
        as_csv([HEADER, *part]).encode("utf-8-sig") for part in (BODY[:20], BODY[20:])
    ),
    "separator after the header": as_csv([[*HEADER, ""], *BODY]),
    "separator after each row": as_csv([HEADER, *([*row, ""] for row in BODY)]),
    "total": as_csv([*ROWS, padded("Total", "2031", "2120057.76")]),
    "footnote": CSV + "\nSource: the shop\n",
    "decimal commas": continental(lambda value: swapped(str(value))),
    "quoted decimal commas": as_csv(spelled(income=lambda value: swapped(str(value)))),
    "thousands commas": as_csv(spelled(income="{:,}".format)),
    "thousands points": continental(lambda value: swapped(f"{value:,}")),
    "thousands spaces": continental(lambda value: swapped(f"{value:,}").replace(".", "\u202f")),
    "thousands apostrophes": as_csv(spelled(income=lambda value: f"{value:,}".replace(",", "'"))),
    "currency": as_csv(spelled(income="${:,.2f}".format)),
    "exponents": as_csv(spelled(income="{:.8E}".format)),
    "whole numbers with a point": as_csv(spelled(age="{:.1f}".format)),
    "minus sign": negatives("\N{MINUS SIGN}{}"),
    "negatives in brackets": negatives("({})"),
    "trailing minus": negatives("{}-"),
    **{f"gaps as {marker}": gaps(marker) for marker in ["?", "NA", "n/a", "NULL", "#N/A", "NaN"]},
    **{
        f"dates as {form}": dates(form)
        for form in [
            "%d/%m/%Y",
            "%m/%d/%Y",
            "%d.%m.%Y",
            "%Y/%m/%d",
            "%d-%b-%y",
            "%A, %B %d, %Y",
            "%m/%d/%y 12:00 AM",
            "%Y-%m-%dT02:00:00+02:00",
            "%Y-%m-%d 00:00:00",
        ]
    },
    "gzip": gzip.compress(CSV.encode("cp1252")),
    "xlsx": as_xlsx(data=[NAMES, *people()]),
    "xlsx of text": as_xlsx(data=ROWS),
    "xlsx with a title and a margin": as_xlsx(
        data=[[], [None, "Customers"], [], *([None, *row] for row in [NAMES, *people()])]
    ),
    "xlsx after a sheet of notes": as_xlsx(
        notes=[["By", "the shop"], ["On", "Monday"]], data=[NAMES, *people()]
    ),
    "parquet": as_parquet(people_frame()),
    "gzipped parquet": gzip.compress(as_parquet(people_frame())),
    "parquet of narrow types": as_parquet(
        people_frame().cast(
            {"change": pl.Float32, "joined": pl.Datetime("ns", "UTC"), "city": pl.Categorical}
        )
    ),
    "json": dumps(RECORDS, indent=2),
    "json lines": "\n".join(map(dumps, RECORDS)) + "\n\n",
    "json lines with absent keys": "\n".join(
        dumps({name: cell for name, cell in record.items() if cell is not None})
        for record in RECORDS
    ),
    "json in an envelope": dumps({"count": 40, "rows": RECORDS}),
    "json of lists": dumps([NAMES, *people()]),
    "json of columns": dumps(people_frame().to_dict(as_series=False)),
    **{
        f"json from pandas by {orient}": PANDAS.to_json(orient=orient, date_format="iso")
        for orient in ["columns", "index", "split", "records"]
    },
    "arff": arff(",".join(f"'{c}'" if " " in c else c or "?" for c in row) for row in BODY),
    "sparse arff": arff(
        "{"
        + ", ".join(f"{j} '{c or '?'}'" for j, c in enumerate(row) if c not in ("yes", "0.0"))
        + "}"
        for row in BODY
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_saved_form_means_the_same_as_the_clean_file(read, clean, form):
    assert meaning(read(FORMS[form])) == clean


def test_the_clean_file_means_what_was_written(clean):
    n_rows, n_columns, columns, labels = clean
    rows = people()
    assert (n_rows, n_columns) == (40, 8)
    assert list(columns) == NAMES[1:-1]
    assert columns["age"] == ("numeric", [], [row[1] for row in rows])
    assert columns["income"][2] == [row[2] for row in rows]
    assert columns["joined"] == ("date", [], [row[4].toordinal() - 719_163 for row in rows])
    assert columns["city"][1] == ["new york", "são paulo", "tromsø", "zürich"]
    assert labels == [row[-1] for row in rows]


@pytest.mark.parametrize("frame", [people_frame(), PANDAS, PANDAS.convert_dtypes()])
def test_a_frame_means_the_same_as_the_file(clean, frame):
    assert meaning(Table.from_frame(frame)) == clean


def test_a_file_with_no_header_keeps_its_first_row(read, clean):
    table = read(as_csv(BODY))
    assert table.profile.names == [f"column_{number}" for number in range(1, 9)]
    assert "`names`" in warning(table, "no_header")
    assert meaning(read(as_csv(BODY), names=NAMES)) == clean


def test_the_profile_says_how_the_file_was_read(read):
    content = gzip.compress(("Customers\n" + FORMS["decimal commas"]).encode("cp1252"))
    table = read(content)
    reading = table.profile.reading
    assert (reading.format, reading.gzip, reading.encoding) == ("delimited", True, "windows-1252")
    assert (reading.separator, reading.decimal, reading.start_line) == (";", ",", 2)
    assert "Zürich" in reading.non_ascii_samples
    assert "line 1 ('Customers')" in warning(table, "skipped_lines")
    assert table.profile.preview[5][:2] == ["T0005", None]


def test_a_profile_describes_each_column(read):
    found = read(CSV).profile.find
    ages = [row[1] for row in people() if row[1] is not None]
    age = found("age")
    assert (age.n_missing, age.n_distinct) == (1, len(set(ages)))
    assert (age.minimum, age.maximum) == (min(ages), max(ages))
    assert age.samples == [str(value) for value in dict.fromkeys(ages)][:5]
    assert found("joined").minimum == str(min(row[4] for row in people()))
    assert found("churn").value_counts["yes"] == sum(row[-1] == "yes" for row in people())
    assert found("ticket").left_out == "identifier"


def test_a_saved_table_opens_the_same_and_can_change_kinds(read, clean, tmp_path):
    table = read(FORMS["empty columns"])
    table.save(tmp_path / "a[1].parquet")
    opened = Table.open(tmp_path / "a[1].parquet")
    assert opened.profile == table.profile
    assert meaning(opened) == clean

    opened.with_kinds({"AGE": "categorical"}).save(tmp_path / "b.parquet")
    changed = Table.open(tmp_path / "b.parquet")
    assert changed.profile.find("age").kind == "categorical"
    assert meaning(changed.with_kinds({"age": "numeric"})) == clean


def test_names_that_polars_takes_for_patterns_are_names(read, tmp_path):
    read("*,^x$,line,c0\n1,2,3,a\n4,5,6,b\n7,8,0,a\n").save(tmp_path / "table")
    _, _, columns, _ = meaning(Table.open(tmp_path / "table"), "c0")
    assert {name: column[2][0] for name, column in columns.items()} == {"*": 1, "^x$": 2, "line": 3}
