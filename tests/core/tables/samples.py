"""One small table with a column of each kind, and ways to write and compare tables."""

import csv
import datetime as dt
import io
import random
import zipfile

import openpyxl
import polars as pl

from wagwalsh import train
from wagwalsh.training.prepare import prepare

NAMES = ["ticket", "age", "income", "change", "joined", "city", "member", "churn"]


def people(n_rows=40):
    """Typed rows. `age` and `city` each have one gap."""
    pick = random.Random(1)
    rows = [
        [
            f"T{number:04d}",
            pick.randint(18, 80),
            round(pick.uniform(900, 95_000), 2),
            round(pick.gauss(0, 3), 1),
            dt.date(2021, 1, 1) + dt.timedelta(pick.randint(0, 900)),
            pick.choice(["Zürich", "Tromsø", "São Paulo", "New York"]),
            pick.random() < 0.5,
        ]
        for number in range(n_rows)
    ]
    for row in rows:
        _, age, income, change, joined, city, member = row
        score = age / 40 + income / 50_000 + change / 4 + joined.month / 6 + len(city) / 3 + member
        row.append("yes" if score > 6.2 else "no")
    rows[5][1] = rows[7][5] = None
    return rows


def people_frame():
    return pl.DataFrame(people(), NAMES, orient="row")


def spelled(**spell):
    """The header and `people` as text. `age=hex` writes that column's filled cells with `hex`."""
    spell = {"member": lambda flag: str(flag).lower()} | spell
    return [NAMES] + [
        [
            "" if cell is None else spell.get(name, str)(cell)
            for name, cell in zip(NAMES, row, strict=True)
        ]
        for row in people()
    ]


def as_csv(rows, delimiter=",", lineterminator="\n", **options):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=lineterminator, **options).writerows(rows)
    return text.getvalue()


def as_xlsx(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def as_zip(parts, compression=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_ods(rows, repeats=1):
    """A workbook in which each row is there `repeats` times."""

    def cell(value):
        kind, key = ("string", "string-value") if isinstance(value, str) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{key}="{value}"/>'

    start = f'<table:table-row table:number-rows-repeated="{repeats}">'
    body = "".join(f"{start}{''.join(map(cell, row))}</table:table-row>" for row in rows)
    return as_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<table:table table:name="data">{body}</table:table>',
        }
    )


def as_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def one_column(cells, name="x", delimiter=","):
    """A file with these cells beside a target `y` of two classes."""
    rows = [[cell, "ab"[row % 2]] for row, cell in enumerate(cells)]
    return as_csv([[name, "y"], *rows], delimiter)


def meaning(table, target="churn"):
    """All that training takes from a table, in a form that can be compared."""
    data = prepare(table, target)
    columns = {
        column.name.lower(): (
            column.kind,
            [category.lower() for category in column.categories],
            [None if value != value else value for value in values.tolist()],
        )
        for column, values in zip(data.schema.columns, data.values.T, strict=True)
    }
    labels = [data.classes[label].lower() for label in data.labels]
    return table.profile.n_rows, len(table.profile.columns), columns, labels


def warning(source, code):
    """The message of the one warning with this code, of a table or of training data."""
    warnings = source.profile.warnings if hasattr(source, "profile") else source.warnings
    (message,) = [warning.message for warning in warnings if warning.code == code]
    return message


def quick_model(table, target="churn"):
    spec = {"target": target, "algorithm": "wagged_slp", "params": {"n_members": 8}, "cv_folds": 2}
    return train(table, spec, n_jobs=1).model
