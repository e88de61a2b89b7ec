"""What a child process does with tables. The API never imports this module."""

from pathlib import Path
from typing import Any

from wagwalsh.tables.options import Kind, ReadLimits, ReadOptions
from wagwalsh.tables.table import Table, read_table
from wagwalsh_service.errors import DamagedFileError
from wagwalsh_service.storage.checksums import file_sha256


def parse(
    source: str, out: str, name: str, options: dict[str, Any], limits: dict[str, int]
) -> dict[str, Any]:
    table = read_table(Path(source), ReadOptions(**options), ReadLimits(**limits), filename=name)
    return _saved(table, Path(out))


def change_kinds(source: str, sha256: str, out: str, kinds: dict[str, Kind]) -> dict[str, Any]:
    return _saved(Table.open(verified(source, sha256)).with_kinds(kinds), Path(out))


def verified(table_path: str, sha256: str) -> Path:
    if file_sha256(Path(table_path)) != sha256:
        raise DamagedFileError(
            "The dataset's stored file is damaged: its checksum does not match. "
            "Upload the table again, or restore the file from a backup."
        )
    return Path(table_path)


def _saved(table: Table, path: Path) -> dict[str, Any]:
    table.save(path)
    return {"profile": table.profile.model_dump(mode="json"), "sha256": file_sha256(path)}
