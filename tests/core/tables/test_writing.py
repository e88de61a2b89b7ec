"""Formulas that a spreadsheet would find by splitting our files elsewhere than at commas."""

import io
import re
import shutil
import subprocess

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wagwalsh import read_table
from wagwalsh.tables.writing import read_written_csv, write_csv

HIDDEN = ["a;=2+2", "a;=2+2;", "a\t=2+2\tb", "a\n=2+2;", "a\r=2+2;", "a; =2+2;", 'a;"=2+2";']
HIDDEN += ["a;+A1", "a;-2+3;", "a;@SUM(1)", "a;\N{FULLWIDTH EQUALS SIGN}2", "=1;=2", "a;'=2"]
HARMLESS = ["a;b", "1.5;-2.5; -3e-2", "a;-;b", "up;+5%", "a=b;c-d", "it's; 'so'", "a\nb"]


def written(frame):
    write_csv(frame, file := io.BytesIO())
    return file.getvalue()


def both_places(cells):
    return pl.DataFrame({"first": cells, "n": range(len(cells)), "last;=1": cells})


def test_no_piece_of_a_line_starts_a_formula():
    pieces = re.split(r"[;\t\r\n]", written(both_places(HIDDEN)).decode())
    assert not [piece for piece in pieces if re.match('[" ]*[=+@\uff1d-]', piece)]


def test_harmless_cells_are_written_as_they_are():
    frame = pl.DataFrame({"text": HARMLESS})
    assert written(frame).decode() == frame.write_csv()


@pytest.mark.parametrize("repeats", [1, 100])
def test_an_upload_reads_the_same_cells_back(tmp_path, repeats):
    frame = both_places([cell for cell in HIDDEN + HARMLESS if "\r" not in cell] * repeats)
    (tmp_path / "out.csv").write_bytes(written(frame))
    table = read_table(tmp_path / "out.csv")
    assert table.profile.names == frame.columns
    assert table.text(["first", "last;=1"]).rows() == frame.drop("n").rows()


@given(st.lists(st.text(";\t\r\n'\" =-2a,\0", min_size=1, max_size=8), min_size=1, max_size=5))
def test_any_text_comes_back(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(written(pl.DataFrame({"text": cells, "n": 1})))
    assert read_written_csv(path)["text"].to_list() == cells


@pytest.mark.integration
@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
@pytest.mark.parametrize("separators", ["59", "9", "44/59/9"], ids=["semicolon", "tab", "all"])
def test_libreoffice_finds_no_formula(tmp_path, separators):
    frame = both_places(HIDDEN)
    (tmp_path / "ours.csv").write_bytes(written(frame))
    frame.write_csv(tmp_path / "quoted.csv", quote_style="always")
    options = f"--infilter=CSV:{separators},34,76,1,,0,false,true,false,false,true,0,true"
    command = ["soffice", f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless"]
    command += [options, "--convert-to", "fods", "ours.csv", "quoted.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert "table:formula" not in (tmp_path / "ours.fods").read_text()
    if "44" not in separators:
        assert "table:formula" in (tmp_path / "quoted.fods").read_text()
