"""A cell of choices as ONNX nodes: which it holds, and which common combination they are."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from wagwalsh.ensembles.graph import DOUBLE, INTEGER, ML_DOMAIN, Graph
from wagwalsh.schema.categories import CategoryIndex, category_key
from wagwalsh.schema.choices import Combinations
from wagwalsh.schema.column_reader import UNSEEN
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import split_choices

_PADDING = r"""[\s'"\[\]]*"""


def joined(column: Column) -> list[str]:
    """The categories as a graph's callers spell them, without the brackets that training had."""
    separator = column.separator or ""
    return [separator.join(split_choices(text, separator)) or "[]" for text in column.categories]


def add_held(graph: Graph, column: Column, choices: Iterable[str], cells: str) -> str:
    """Shape (rows, choices): 1 where the cell holds the choice."""
    counts = _counts(graph, graph.split(cells, column.separator or ""), column, choices)
    return graph("Cast", graph("Greater", counts, 0), to=DOUBLE)


def add_combination(graph: Graph, column: Column, cells: str, codes: str) -> str:
    """`codes`, which went by spelling, with the categories whose choices came in another order."""
    combinations = Combinations(column).in_any_order
    places = sorted(place for place in frozenset().union(*combinations) if place is not None)
    if not places:
        return codes
    entries = graph.split(cells, column.separator or "")
    counts = _counts(graph, entries, column, [column.choices[place] for place in places])
    found = _find_set(graph, graph("Min", counts, 1), places, combinations)
    is_reordered = graph(
        "And", graph("Equal", codes, UNSEEN), _has_no_other(graph, entries, counts)
    )
    return graph("Where", is_reordered, found, codes)


def _has_no_other(graph: Graph, entries: str, counts: str) -> str:
    """Shape (rows,): whether every entry was counted."""
    n_filled = _count(graph, graph("Not", graph("RegexFullMatch", entries, pattern=_PADDING)))
    return graph("Squeeze", graph("Equal", graph("ReduceSum", counts, [1]), n_filled), [1])


def _find_set(
    graph: Graph, held: str, places: list[int], codes: Mapping[frozenset[int | None], int]
) -> str:
    """Each choice gets a random number, so that a set of them is known by its sum."""
    numbers = np.random.default_rng(0).integers(2**48, size=len(places))
    number_of: dict[int | None, int] = dict(zip(places, numbers.tolist(), strict=True))
    found = graph(
        "LabelEncoder",
        graph.dot(held, numbers),
        domain=ML_DOMAIN,
        keys_int64s=[sum(map(number_of.__getitem__, chosen)) for chosen in codes],
        values_floats=[*map(float, codes.values())],
        default_float=UNSEEN,
    )
    return graph("Cast", found, to=DOUBLE)


def _counts(graph: Graph, entries: str, column: Column, choices: Iterable[str]) -> str:
    """Shape (rows, choices): how many of a row's entries are that choice."""
    index = CategoryIndex(column.choices)
    patterns = (f"{_PADDING}({_spellings(choice, index)}){_PADDING}" for choice in choices)
    matches = (graph("RegexFullMatch", entries, pattern=pattern) for pattern in patterns)
    return graph("Concat", *(_count(graph, each) for each in matches), axis=1)


def _count(graph: Graph, matches: str) -> str:
    return graph("ReduceSum", graph("Cast", matches, to=INTEGER), [1])


def _spellings(choice: str, index: CategoryIndex) -> str:
    """A pattern in which `2.0` is `2`, and case counts only where it tells choices apart."""
    pattern, key = re.escape(choice), category_key(choice)
    if re.fullmatch("-?[0-9]+", key):
        return rf"{pattern}|{key}(\.0?0?)?"
    return f"(?i:{pattern})" if index.find(choice.swapcase()) == index.exact[choice] else pattern
