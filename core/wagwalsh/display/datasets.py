"""A stored table, from its JSON: how it was read, and what its columns hold."""

from wagwalsh.common.json_objects import Json
from wagwalsh.display.blocks import Blocks, Table, Text, omitted, warnings

MAX_SAMPLE = 24


def profile(dataset: Json, most: int | None = None) -> Blocks:
    """`most` limits the columns and the warnings."""
    columns = dataset["columns"]
    yield Text(f"Dataset {dataset['id']}", strong=True)
    yield Text(reading_summary(dataset))
    yield Table.of(
        [
            {
                "Column": column["name"],
                "Kind": _kind(column),
                "Missing": f"{column['n_missing']:,}",
                "Distinct": f"{column['n_distinct']:,}",
                "Values": _values(column),
            }
            for column in columns[:most]
        ]
    )
    yield from omitted(len(columns), most or len(columns), "column", "columns")
    yield from warnings(dataset["warnings"], most)


def reading_summary(dataset: Json) -> str:
    reading = dataset["reading"]
    how = [
        reading.get("zip_member"),
        reading.get("workbook") or reading["format"],
        reading["encoding"],
    ]
    how += [f"{key} {reading[key]!r}" for key in ("separator", "sheet") if reading[key]]
    how += ["decimal comma"] * (reading["decimal"] == ",") + ["no header"] * (not reading["header"])
    if reading["non_ascii_samples"]:
        how.append(f"with words such as {reading['non_ascii_samples'][0]!r}")
    return (
        f"{dataset['name']}: {dataset['n_rows']:,} rows, {dataset['n_columns']:,} columns "
        f"({', '.join(filter(None, how))})."
    )


def _kind(column: Json) -> str:
    use = "used if its words help" if column["left_out"] == "free_text" else "left out"
    if (column["kind"], column["left_out"]) == ("date", "constant"):
        use = "used if other dates count from it"
    notes = [note for note in (column["form"], column["left_out"] and use) if note]
    return f"{column['kind']} ({', '.join(notes)})" if notes else str(column["kind"])


def _values(column: Json) -> str:
    if column["minimum"] is None:
        return ", ".join(
            text if len(text) <= MAX_SAMPLE else f"{text[:MAX_SAMPLE]}..."
            for text in column["samples"][:3]
        )
    ends = column["minimum"], column["maximum"]
    return " to ".join(end if isinstance(end, str) else f"{end:.10g}" for end in ends)
