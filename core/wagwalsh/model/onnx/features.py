"""The decoder and the encoding as ONNX nodes: input columns to values, and values to features."""

from collections.abc import Sequence

import numpy as np

from wagwalsh.common.arrays import Indices
from wagwalsh.ensembles.graph import DOUBLE, INTEGER, ML_DOMAIN, SINGLE, Graph
from wagwalsh.features.crosses import EMPTY_LEVEL, KEY_BASE, MAX_LEVEL, Crosses
from wagwalsh.features.encoding import SCORE_LIMIT, Encoding
from wagwalsh.features.inputs import Inputs
from wagwalsh.model.memory import Memory
from wagwalsh.model.onnx.choices import add_combination, joined
from wagwalsh.model.onnx.parts import add_part
from wagwalsh.schema.column_reader import UNSEEN, ColumnReader
from wagwalsh.schema.columns import Column


def add_values(graph: Graph, inputs: Inputs, names: Sequence[str]) -> str:
    """Shape (rows, inputs), as the decoder gives them. `names` are the graph's for the columns."""
    columns, place = inputs.schema.columns, inputs.schema.positions
    values = {
        column.name: graph("Unsqueeze", _read(graph, column, name), [1])
        for column, name in zip(columns, names, strict=True)
    }
    parts = [
        add_part(graph, part, columns[place[part.column]], names[place[part.column]], values)
        for part in inputs.parts
    ]
    return graph("Concat", *values.values(), *parts, axis=1)


def _read(graph: Graph, column: Column, cells: str) -> str:
    if column.form == "numbers":
        known = graph("Cast", graph("Not", graph("IsNaN", cells)), to=DOUBLE)
        return graph("Where", graph("Equal", graph.total(known, 1), 0.0), np.nan, UNSEEN)
    reader = ColumnReader(column)
    if not column.is_coded:
        for marker in reader.missing.numbers:
            cells = graph("Where", graph("Equal", cells, marker), np.nan, cells)
        return cells
    spellings = reader.missing.spellings() + (joined(column) if column.form == "choices" else [])
    codes = {text: reader.read(text) for text in spellings} | reader.index.exact
    coded = graph(
        "LabelEncoder",
        cells,
        domain=ML_DOMAIN,
        keys_strings=list(codes),
        values_floats=[float(code) for code in codes.values()],
        default_float=UNSEEN,
    )
    coded = graph("Cast", coded, to=DOUBLE)
    return add_combination(graph, column, cells, coded) if column.form == "choices" else coded


def add_features(graph: Graph, encoding: Encoding, values: str) -> str:
    """`Encoding.transform`, rounded at the same steps, so that it gives the very same features."""
    blocks = [
        add_block(graph, encoding, values)
        for add_block, columns in [
            (_ramps, encoding.ramp_columns),
            (_flags, encoding.flag_columns),
            (_indicators, encoding.indicator_columns),
            (_lookups, encoding.lookup_columns),
        ]
        if len(columns)
    ]
    if encoding.crosses:
        blocks.append(_crosses(graph, encoding.crosses, values))
    raw = graph("Concat", *blocks, axis=1)
    return graph("Mul", graph("Sub", raw, encoding.centre), encoding.scale)


def _ramps(graph: Graph, encoding: Encoding, values: str) -> str:
    filled = graph("Where", graph("IsNaN", values), encoding.origin, values)
    scores = graph("Div", graph("Sub", filled, encoding.origin), encoding.unit)
    scores = graph("Cast", graph("Clip", scores, -SCORE_LIMIT, SCORE_LIMIT), to=SINGLE)
    held = graph.columns(scores, encoding.ramp_columns)
    return graph("Min", graph("Max", held, encoding.ramp_low), encoding.ramp_high)


def _flags(graph: Graph, encoding: Encoding, values: str) -> str:
    return graph("Cast", graph("IsNaN", graph.columns(values, encoding.flag_columns)), to=SINGLE)


def _indicators(graph: Graph, encoding: Encoding, values: str) -> str:
    codes = graph.columns(values, encoding.indicator_columns)
    marked = graph("Equal", codes, encoding.indicator_codes.astype(np.float64))
    return graph("Cast", marked, to=SINGLE)


def _lookups(graph: Graph, encoding: Encoding, values: str) -> str:
    codes = graph.columns(values, encoding.lookup_columns)
    sizes, starts = encoding.lookup_sizes.astype(float), encoding.lookup_starts.astype(float)
    known = graph("And", graph("Greater", codes, UNSEEN), graph("Less", codes, sizes))
    # Any other code reads a zero, put after the table's end.
    places = graph("Where", known, graph("Add", codes, starts), float(len(encoding.lookup_table)))
    table = np.append(encoding.lookup_table, np.float32(0))
    return graph("Gather", table, graph("Cast", places, to=INTEGER))


def _crosses(graph: Graph, crosses: Crosses, values: str) -> str:
    levels = _levels(graph, crosses, values)
    first, second = (graph.columns(levels, digit) for digit in (0, 1))
    keys = graph("Add", graph("Add", graph("Mul", first, KEY_BASE), second), crosses.key_starts)
    found = graph("Gather", crosses.table, _find_keys(graph, crosses.keys, keys))
    return graph("Reshape", found, [0, crosses.feature_columns.shape[1]])


def add_memory(graph: Graph, memory: Memory, probabilities: str, values: str) -> str:
    """`Memory.apply`."""
    keys = graph.dot(_levels(graph, memory, values), memory.factors)
    factors = np.exp(memory.offsets, dtype=np.float64)
    shares = graph(
        "Mul", probabilities, graph("Gather", factors, _find_keys(graph, memory.keys, keys))
    )
    return graph("Div", shares, graph("ReduceSum", shares, [1]))


def _levels(graph: Graph, grid: Crosses | Memory, values: str) -> str:
    cells = graph.columns(values, grid.columns)
    levels = graph("Round", graph("Div", graph("Sub", cells, grid.origin), grid.step))
    levels = graph("Clip", levels, float(-MAX_LEVEL), float(MAX_LEVEL))
    levels = graph("Where", graph("IsNaN", cells), float(EMPTY_LEVEL), levels)
    return graph("Cast", levels, to=INTEGER)


def _find_keys(graph: Graph, stored: Indices, keys: str) -> str:
    return graph(
        "LabelEncoder",
        keys,
        domain=ML_DOMAIN,
        keys_int64s=stored.tolist(),
        values_int64s=list(range(len(stored))),
        default_int64=len(stored),
    )
