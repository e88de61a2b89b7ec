"""Published tables, awkward and clean."""

import csv
import json
from collections import Counter

import pytest

from wagwalsh import read_table
from wagwalsh.training.prepare import prepare

# Latin-1 text is also Windows-1252 text.
ENCODINGS = {"latin-1": "windows-1252"}


def test_awkward_files_read_as_they_are_described(shared_data, subtests):
    described = json.loads((shared_data / "raw" / "EXPECTED.json").read_text(encoding="utf-8"))
    del described["_about"]
    assert len(described) > 10
    for name, expected in described.items():
        with subtests.test(name):
            check(read_table(shared_data / "raw" / name), expected)


def check(table, expected):
    profile, reading = table.profile, table.profile.reading
    assert (profile.n_rows, len(profile.columns)) == (expected["rows"], expected["columns"])
    assert (reading.format, reading.decimal) == (expected["format"], expected["decimal"])
    assert reading.encoding == ENCODINGS.get(expected["encoding"], expected["encoding"])
    assert reading.separator == expected["delimiter"]
    assert reading.header == expected["has_header"]
    assert profile.names == expected["column_names"] or not reading.header

    columns = dict(zip(expected["column_names"], profile.columns, strict=True))
    assert {name: columns[name].kind for name in expected["kinds"]} == expected["kinds"]
    assert {name: c.n_missing for name, c in columns.items() if c.n_missing} == expected["missing"]
    assert [name for name, c in columns.items() if c.left_out == "constant"] == expected["constant"]
    if expected["target"]:
        data = prepare(table, columns[expected["target"]].name)
        assert Counter(data.classes[label] for label in data.labels) == expected["classes"]


@pytest.mark.parametrize("folder", ["papers", "wider"])
def test_clean_tables_read_as_a_plain_csv_reader_sees_them(shared_data, folder, subtests):
    paths = sorted((shared_data / folder).glob("*.csv"))
    assert paths
    for path in paths:
        with subtests.test(path.name), path.open(encoding="utf-8", newline="") as file:
            names, *rows = csv.reader(file)
            profile = read_table(path).profile
            assert (profile.names, profile.n_rows) == (names, len(rows))
            assert {warning.code for warning in profile.warnings} <= {"column_left_out"}
            for column, cells in zip(profile.columns, zip(*rows, strict=True), strict=True):
                assert column.n_missing == cells.count("")
                numbers = as_floats(set(cells) - {""})
                if numbers:
                    assert (column.kind, column.maximum) == ("numeric", max(numbers))
                else:
                    assert column.kind in ("categorical", "text")


def as_floats(cells):
    try:
        return [float(cell) for cell in cells]
    except ValueError:
        return None
