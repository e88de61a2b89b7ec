"""The decoder and the encoding as ONNX nodes: input columns to values, and values to features."""

from collections.abc import Sequence

import numpy as np

from wagwalsh.ensembles.graph import DOUBLE, INTEGER, ML_DOMAIN, SINGLE, Graph
from wagwalsh.features.crosses import EMPTY_LEVEL, KEY_BASE, MAX_LEVEL, Crosses
from wagwalsh.features.encoding import SCORE_LIMIT, Encoding
from wagwalsh.schema.column_reader import UNSEEN, ColumnReader
from wagwalsh.schema.columns import Column


def add_values(graph: Graph, columns: Sequence[Column], inputs: Sequence[str]) -> str:
    """Shape (rows, columns), as the decoder gives them."""
    read = [_read(graph, column, name) for column, name in zip(columns, inputs, strict=True)]
    return graph("Concat", *(graph("Unsqueeze", cells, [1]) for cells in read), axis=1)


def _read(graph: Graph, column: Column, cells: str) -> str:
    reader = ColumnReader(column)
    if column.kind != "categorical":
        for marker in reader.missing.numbers:
            cells = graph("Where", graph("Equal", cells, marker), np.nan, cells)
        return cells
    codes = {text: reader.read(text) for text in reader.missing.spellings()} | reader.index.exact
    coded = graph(
        "LabelEncoder",
        cells,
        domain=ML_DOMAIN,
        keys_strings=list(codes),
        values_floats=[float(code) for code in codes.values()],
        default_float=UNSEEN,
    )
    return graph("Cast", coded, to=DOUBLE)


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
    cells = graph.columns(values, crosses.columns)
    levels = graph("Round", graph("Div", graph("Sub", cells, crosses.origin), crosses.step))
    levels = graph("Clip", levels, float(-MAX_LEVEL), float(MAX_LEVEL))
    levels = graph("Where", graph("IsNaN", cells), float(EMPTY_LEVEL), levels)
    first, second = (graph.columns(graph("Cast", levels, to=INTEGER), digit) for digit in (0, 1))
    keys = graph("Add", graph("Add", graph("Mul", first, KEY_BASE), second), crosses.key_starts)
    places = graph(
        "LabelEncoder",
        keys,
        domain=ML_DOMAIN,
        keys_int64s=crosses.keys.tolist(),
        values_int64s=list(range(len(crosses.keys))),
        default_int64=len(crosses.keys),
    )
    n_features = crosses.feature_columns.shape[1]
    return graph("Reshape", graph("Gather", crosses.table, places), [0, n_features])
