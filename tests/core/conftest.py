from itertools import count

import pytest

from tests.core.tables.samples import as_csv, meaning, spelled
from wagwalsh import read_table
from wagwalsh.tables.options import ReadOptions


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """`read(text or bytes, **options)` saves a file and reads it."""
    folder, numbers = tmp_path_factory.mktemp("tables"), count()

    def read(content, limits=None, filename=None, **options):
        path = folder / str(next(numbers))
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), limits, filename)

    return read


@pytest.fixture(scope="session")
def clean(read):
    """The meaning of the sample table, from a clean CSV file."""
    return meaning(read(as_csv(spelled())))
