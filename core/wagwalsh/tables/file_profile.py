"""How a file was read: its format, encoding and layout."""

from typing import Literal

from pydantic import BaseModel, Field

Format = Literal["delimited", "xlsx", "parquet", "json", "jsonl", "arff", "frame"]


class Reading(BaseModel):
    """How the file was read."""

    format: Format = Field(
        description="The format, told from the content. `xlsx` stands for every kind of workbook."
    )
    workbook: str | None = Field(default=None, description="Which kind: `xlsx`, `xls` or `ods`.")
    gzip: bool = Field(default=False, description="Whether the file was gzipped.")
    zip_member: str | None = Field(default=None, description="The file read from a zip archive.")
    encoding: str | None = Field(default=None, description="The text encoding.")
    non_ascii_samples: list[str] = Field(
        default_factory=list, description="Words that look wrong if the encoding is wrong."
    )
    separator: str | None = Field(default=None, description="A character, or `whitespace`.")
    decimal: Literal[".", ","] = Field(default=".", description="Most columns' decimal mark.")
    header: bool = Field(default=True, description="Whether the file names its columns.")
    start_line: int | None = Field(default=None, description="Where the table starts, from 1.")
    sheet: str | None = Field(default=None, description="The sheet that was read.")
    sheets: list[str] = Field(default_factory=list, description="All sheets of the workbook.")

    def place(self, line: int) -> str:
        """`line 7` in a text file, or `row 7` in other formats."""
        in_lines = self.format in ("delimited", "jsonl", "arff")
        return f"{'line' if in_lines else 'row'} {line}"
