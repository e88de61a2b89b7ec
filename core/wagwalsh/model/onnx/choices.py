"""A cell of choices as ONNX nodes: which it holds, and which common combination they are."""

import re
from collections.abc import Iterable

import numpy as np

from wagwalsh.ensembles.graph import DOUBLE, INTEGER, ML_DOMAIN, Graph
from wagwalsh.schema.categories import category_key
from wagwalsh.schema.column_reader import UNSEEN, ColumnReader
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import split_choices

_PADDING = r"""[\s'"\[\]]*"""


def joined(column: Column) -> list[str]:
    """The categories as a graph's callers spell them, without the brackets that training had."""
    separator = column.separator or ""
    return [separator.join(split_choices(text, separator)) for text in column.categories]


def add_held(graph: Graph, column: Column, choices: Iterable[str], cells: str) -> str:
    """Shape (rows, choices): 1 where the cell holds the choice."""
    separator = re.escape(column.separator or "")
    patterns = (
        f"(?s)(.*{separator})?{_PADDING}{_spellings(choice)}{_PADDING}({separator}.*)?"
        for choice in choices
    )
    found = (graph("RegexFullMatch", cells, pattern=pattern) for pattern in patterns)
    held = graph("Concat", *(graph("Unsqueeze", matches, [1]) for matches in found), axis=1)
    return graph("Cast", held, to=DOUBLE)


def add_combination(graph: Graph, reader: ColumnReader, cells: str, codes: str) -> str:
    """`codes`, which went by spelling, with the categories whose choices came in another order."""
    column, separator = reader.column, reader.column.separator or ""
    spelled = (choice for text in column.categories for choice in split_choices(text, separator))
    choices = {category_key(choice): choice for choice in spelled}
    if not (choices and reader.combinations):
        return codes
    # Each choice has a random number, and a set of them is known by its sum.
    numbers = np.random.default_rng(0).integers(2**48, size=len(choices))
    number_of = dict(zip(choices, numbers.tolist(), strict=True))
    held = graph("Cast", add_held(graph, column, choices.values(), cells), to=INTEGER)
    sums = {sum(map(number_of.__getitem__, keys)): c for keys, c in reader.combinations.items()}
    found = graph(
        "LabelEncoder",
        graph("MatMul", held, numbers),
        domain=ML_DOMAIN,
        keys_int64s=list(sums),
        values_floats=[*map(float, sums.values())],
        default_float=UNSEEN,
    )
    entry = f"{_PADDING}({'|'.join(map(_spellings, choices.values()))})?{_PADDING}"
    are_known = graph("RegexFullMatch", cells, pattern=f"{entry}({re.escape(separator)}{entry})*")
    is_open = graph("And", graph("Equal", codes, UNSEEN), are_known)
    return graph("Where", is_open, graph("Cast", found, to=DOUBLE), codes)


def _spellings(choice: str) -> str:
    """A pattern in which `2.0` is `2`, and case counts only as it does in `5 mW` and `5 MW`."""
    key = category_key(choice)
    if re.fullmatch("-?[0-9]+", key):
        return rf"{key}(\.0?0?)?"
    return (
        re.escape(choice) if category_key(choice.swapcase()) != key else f"(?i:{re.escape(choice)})"
    )
