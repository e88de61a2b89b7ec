"""A saved table opens in other releases, or says why it cannot."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.core.tables.samples import as_csv, meaning, spelled, warning
from wagwalsh import Table
from wagwalsh.errors import TableError

RELEASED = sorted(Path(__file__).parents[2].glob("released/v*/data/files/datasets/*.zip"))


def description(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("table.json"))


def rewritten(path, **parts):
    """A copy of a saved table, with other JSON in these parts."""
    copy = path.with_suffix(".changed")
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            part = parts.get(name.removesuffix(".json"))
            new.writestr(name, old.read(name) if part is None else json.dumps(part))
    return copy


@pytest.fixture
def saved(read, tmp_path):
    read("Members by town\n\n" + as_csv(spelled())).save(tmp_path / "table")
    return tmp_path / "table"


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_table_opens_whole_and_is_saved_under_the_same_names(path, tmp_path):
    table = Table.open(path)
    assert table.text().shape == (table.profile.n_rows, len(table.profile.columns))
    table.save(tmp_path / "again")
    assert set(description(tmp_path / "again")) >= {"format", *description(path)}
    assert Table.open(tmp_path / "again").profile == table.profile


def test_a_table_with_no_version_keeps_the_warnings_of_its_reading(saved):
    stored = description(saved)
    assert stored.pop("format") == 1
    assert [found["code"] for found in stored["reading_notices"]] == ["skipped_lines"]
    changed = Table.open(rewritten(saved, table=stored)).with_kinds({"age": "categorical"})
    assert "Members by town" in warning(changed, "skipped_lines")


def test_fields_that_a_later_release_adds_are_ignored(saved):
    stored = description(saved)
    profile = stored["profile"]
    for record in (stored, stored["options"], profile, profile["reading"], *profile["columns"]):
        record["added_later"] = {"a": 1}
    table, later = Table.open(saved), Table.open(rewritten(saved, table=stored))
    assert (later.profile, later.options) == (table.profile, table.options)
    assert meaning(later) == meaning(table)


def test_a_later_format_is_refused_by_its_number_whatever_its_layout(saved):
    with pytest.raises(TableError, match=r"has format 2, .* up to format 1\. Upgrade"):
        Table.open(rewritten(saved, table={"format": 2}, tiles=[]))


@pytest.mark.parametrize("version", [0, "new", None])
def test_a_format_that_is_no_version_is_damage(saved, version):
    with pytest.raises(TableError, match="damaged"):
        Table.open(rewritten(saved, table=description(saved) | {"format": version}))
