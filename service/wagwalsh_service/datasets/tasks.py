"""What child processes do with tables."""

import csv
import io
import re
from functools import partial
from pathlib import Path
from typing import NamedTuple

import wagwalsh
from wagwalsh.common.checksums import file_sha256
from wagwalsh.replies.datasets import DatasetProfile
from wagwalsh.tables.options import Kind, ReadLimits
from wagwalsh_service.datasets.form import FormOptions
from wagwalsh_service.errors import DamagedFileError


class TableFile(NamedTuple):
    """A saved table on this machine's disk, and the checksum that it should have."""

    path: Path
    sha256: str

    def open(self) -> "wagwalsh.Table":
        if file_sha256(self.path) != self.sha256:
            raise DamagedFileError(
                "The dataset's stored file is damaged: its checksum does not match. "
                "Upload the table again, or restore the file from a backup."
            )
        return wagwalsh.Table.open(self.path)


def load_reader() -> None:
    """Import what `parse` needs, which takes longer than reading most tables."""
    _ = wagwalsh.read_table  # The package imports a name when it is first asked for.


def parse(
    source: Path, name: str, options: FormOptions, limits: ReadLimits, out: Path
) -> tuple[TableFile, DatasetProfile]:
    from wagwalsh_service.datasets.joined_lists import read_as_meant

    read = partial(wagwalsh.read_table, source, limits=limits, filename=name)
    return save_table(read_as_meant(read, options), out)


def change_kinds(
    source: TableFile, kinds: dict[str, Kind], out: Path
) -> tuple[TableFile, DatasetProfile]:
    return save_table(source.open().with_kinds(kinds), out)


def sample_csv(name: str) -> str:
    """One of scikit-learn's bundled tables."""
    from sklearn import datasets

    table = getattr(datasets, f"load_{name}")()
    names = [re.sub(r"\W+", "_", column.removesuffix(" (cm)")) for column in table.feature_names]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*names, "target"])
    for values, code in zip(table.data, table.target, strict=True):
        writer.writerow([*(f"{value:.10g}" for value in values), table.target_names[code]])
    return text.getvalue()


def save_table(table: "wagwalsh.Table", path: Path) -> tuple[TableFile, DatasetProfile]:
    table.save(path)
    options = table.options.model_dump(mode="json", exclude_defaults=True)
    profile = DatasetProfile(**dict(table.profile), options=options)
    return TableFile(path, file_sha256(path)), profile
