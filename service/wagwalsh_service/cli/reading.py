"""The options that settle how a file is read, and a command's table as a dataset."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Annotated, Literal

from typer import Argument, Option

from wagwalsh_service.cli.api import Api
from wagwalsh_service.cli.commands import pairs
from wagwalsh_service.cli.display import Json
from wagwalsh_service.cli.failures import Failure
from wagwalsh_service.cli.files import upload
from wagwalsh_service.ids import is_id

Data = Annotated[
    str, Argument(metavar="DATA", help="A table's file, - for standard input, or a dataset's id.")
]
Kinds = Annotated[
    list[str] | None,
    Option(
        "--kind",
        metavar="COLUMN=KIND",
        help="Set a column to numeric, categorical, date, text or id. Repeatable.",
    ),
]


@dataclass(frozen=True)
class Reading:
    """The fields of the upload form. What is left out is worked out from the file."""

    separator: Annotated[
        str | None, Option(metavar="TEXT", help="One character, or tab or whitespace.")
    ] = None
    quote: Annotated[
        Literal["double", "single", "none"] | None, Option(help="The quotation mark around cells.")
    ] = None
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text encoding, such as cp1251.")
    ] = None
    header: Annotated[
        bool | None, Option("--header/--no-header", help="Whether the first row holds the names.")
    ] = None
    start_line: Annotated[
        int | None, Option(metavar="N", help="The line where the table starts, from 1.")
    ] = None
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="NAME", help="Name the columns: one for each, in order."),
    ] = None
    rename_duplicates: Annotated[
        bool | None, Option("--rename-duplicates", help="Number repeated column names.")
    ] = None
    ragged: Annotated[
        Literal["refuse", "skip", "pad"] | None,
        Option(help="What to do with a row of the wrong length."),
    ] = None
    sheet: Annotated[
        str | None, Option(metavar="NAME", help="A workbook's sheet, by name or position from 1.")
    ] = None
    missing: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help="A cell that means missing, such as -999. Repeatable."),
    ] = None
    decimal: Annotated[
        Literal[".", ","] | None, Option(help="The decimal mark, which settles 1,234.")
    ] = None
    date_order: Annotated[
        Literal["day_first", "month_first", "year_first"] | None,
        Option(help="Settles dates such as 01/02/2024."),
    ] = None
    case_sensitive: Annotated[
        bool | None,
        Option("--case-sensitive", help="Keep apart categories that differ only in letter case."),
    ] = None
    kinds: Kinds = None

    def form(self) -> dict[str, str]:
        given = asdict(self) | {"kinds": kinds_of(self.kinds) or None}
        return {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in given.items()
            if value is not None and value != []
        }


def kinds_of(given: list[str] | None) -> dict[str, str]:
    return pairs(given, "--kind", "floor=categorical")


def obtain_dataset(api: Api, data: str, reading: Reading) -> Json:
    if not is_id(data, "ds"):
        return upload(api, "datasets", data, reading.form())
    if reading.form():
        raise Failure(
            f"{data} has been read already, so options for reading cannot apply. Name its file, "
            "or change a column's kind with 'wagwalsh datasets update'."
        )
    return api.get("datasets", data)


def discard_upload(api: Api, data: str, dataset: Json) -> None:
    """Delete a dataset that this command made. Failing to must not hide how the command ended."""
    if dataset["id"] != data:
        with suppress(Failure):
            api.delete("datasets", dataset["id"])
