"""Which of a column's choices a cell holds, and which of its categories they make."""

from wagwalsh.schema.categories import CategoryIndex, unique_codes
from wagwalsh.schema.columns import Column
from wagwalsh.schema.compound import is_list, split_choices

Chosen = tuple[int | None, ...]
"""Each choice's code, in the cell's order. None for one that is not known."""


def find_choices(index: CategoryIndex, text: str, separator: str) -> Chosen:
    """Each is found as a category is."""
    if text in index.exact:  # Even `(other)`, which looks like a list.
        return (index.exact[text],)
    # In brackets and without quotes, a number is typed, and has lost its spelling.
    are_typed = is_list(text) and '"' not in text and "'" not in text
    return tuple(
        index.exact[choice] if choice in index.exact else index.find(choice, are_typed)
        for choice in split_choices(text, separator)
    )


class Combinations:
    """The categories of a column of choices, which are the cells that were common in training."""

    def __init__(self, column: Column) -> None:
        self.choices = CategoryIndex(column.choices)
        self._in_order = {
            find_choices(self.choices, text, column.separator or ","): code
            for code, text in enumerate(column.categories)
        }
        known = ((chosen, code) for chosen, code in self._in_order.items() if None not in chosen)
        self.in_any_order = unique_codes((frozenset(chosen), code) for chosen, code in known)
        """Those that were common in only one order."""

    def find(self, chosen: Chosen) -> int | None:
        return self._in_order.get(chosen, self.in_any_order.get(frozenset(chosen)))
