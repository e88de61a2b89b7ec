"""The parts of cells as ONNX nodes, where standard operators can compute them."""

from collections.abc import Mapping

import numpy as np

from wagwalsh.common.messages import quoted
from wagwalsh.ensembles.graph import INTEGER, Graph
from wagwalsh.features.calendar import table_of
from wagwalsh.features.inputs import Inputs
from wagwalsh.features.parts import Bound, Choices, Cycles, Entries, Gap, Part
from wagwalsh.model.onnx.choices import add_held
from wagwalsh.schema.columns import Column
from wagwalsh.schema.times import DAY_SECONDS


def refusal(inputs: Inputs) -> str | None:
    faults = [(name, "is read word by word") for name in inputs.texts]
    for column in inputs.schema.columns:
        if column.separator and any(column.separator in choice for choice in column.choices):
            faults.append((column.name, f"has choices that hold {column.separator!r}"))
    for part in inputs.parts:
        if isinstance(part, Bound):
            faults.append((part.column, "holds bounds such as '<0.4'"))
        elif isinstance(part, Entries) and part.ragged:
            faults.append((part.column, "holds lists of different lengths"))
        elif isinstance(part, Cycles) and part.zone is None:
            faults.append((part.column, "holds times from more than one zone"))
    if not faults:
        return None
    name, fault = faults[0]
    return (
        f"This model cannot be exported: column {quoted(name)} {fault}, which ONNX's standard "
        "operators cannot do as wagwalsh does. Train without it, by naming it in `drop`."
    )


def add_part(
    graph: Graph, part: Part, column: Column, cells: str, values: Mapping[str, str]
) -> str:
    """`part.values`. `cells` is its column's input, and each of `values` has shape (rows, 1)."""
    if isinstance(part, Cycles):
        return _cycles(graph, part, column, values[part.column])
    if isinstance(part, Gap):
        return graph("Sub", values[part.column], values[part.since])
    if isinstance(part, Choices):
        held = add_held(graph, column, part.choices, cells)
        held = graph("Where", graph("IsNaN", values[part.column]), 0.0, held)
        return graph("Concat", held, graph("ReduceSum", held, [1]), axis=1)
    return cells


def _cycles(graph: Graph, part: Cycles, column: Column, seconds: str) -> str:
    if column.kind == "date":
        seconds = graph("Mul", graph("Add", seconds, part.zone), float(DAY_SECONDS))
    missing, found = graph("IsNaN", seconds), []
    seconds = graph("Squeeze", graph("Round", graph("Where", missing, 0.0, seconds)), [1])
    for step, cycles in part.tables:
        table = table_of(cycles)
        steps = graph("Cast", graph("Floor", graph("Div", seconds, float(step))), to=INTEGER)
        found.append(graph("Gather", table, graph("Mod", steps, len(table))))
    return graph("Where", missing, np.nan, graph("Concat", *found, axis=1))
