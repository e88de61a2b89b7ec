"""Labels in their target's own type. A model stores each class as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from wagwalsh.common.messages import listed, quoted
from wagwalsh.errors import TrainingError, WagwalshError
from wagwalsh.schema.categories import CategoryIndex
from wagwalsh.schema.cells import Unreadable, cell_text
from wagwalsh.schema.frames import distinct_cells

Label = str | float | bool | np.number[Any] | np.bool_
"""A class, as text or as the target holds it."""
LabelType = Literal["text", "integer", "float", "boolean"]

# `007` and `+1` are codes. So is a number too long for 64 bits.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")
_FLOAT = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e[-+]?[0-9]{1,2})?")
# A column of more values than this holds something else, and is not worth reading to its end.
_MAX_LABELS = 1000


def label_type(classes: Sequence[str], declared: LabelType | None = None) -> LabelType:
    """The type that the classes are spelled as, unless the `declared` one fits them too."""
    if declared == "text":
        return declared
    if sorted(map(str.lower, classes)) == ["false", "true"]:
        return "boolean"
    if declared != "float" and all(_INTEGER.fullmatch(c) and abs(int(c)) < 2**63 for c in classes):
        return "integer"
    # `1.1` beside `1.10` are codes.
    if all(map(_FLOAT.fullmatch, classes)) and len(set(map(float, classes))) == len(classes):
        return "float"
    return "text"


def typed_labels(classes: Sequence[str], declared: LabelType | None) -> NDArray[Any]:
    match label_type(classes, declared):
        case "boolean":
            return np.array([label.lower() == "true" for label in classes])
        case "integer":
            return np.array([*map(int, classes)], np.int64)
        case "float":
            return np.array([*map(float, classes)])
        case "text":
            return np.array(classes, object)


def unequal_labels(
    frame: Any, target: str, classes: Sequence[str], declared: LabelType | None
) -> str | None:
    """A warning, if the frame has a label such as `' yes'` that names a class but differs."""
    if not (labels := distinct_cells(frame, target)):
        return None
    typed = typed_labels(classes, declared).tolist()
    equal = set(typed)  # Hashed, a float32 0.1 is not 0.1, as in a comparison of columns.
    if not (others := [label for label in labels[:_MAX_LABELS] if label not in equal]):
        return None
    index = CategoryIndex(classes)
    for label in others:
        with suppress(Unreadable):
            code = index.find(text := cell_text(label), is_number=not isinstance(label, str))
            if (code := index.find_by_truth(text) if code is None else code) is not None:
                return (
                    f"`prediction` has {quoted(typed[code])} where {quoted(target)} has "
                    f"{quoted(label)}, so comparing the two would count right answers as wrong. "
                    f"The model's own metrics are not affected. Before you compare, convert "
                    f"{quoted(target)} to these labels: {listed(typed, 5)}."
                )
    return None


def find_class(
    label: Label,
    classes: Sequence[str],
    option: str = "positive_class",
    error: type[WagwalshError] = TrainingError,
) -> str:
    """The class that an option names, as the table spells it."""
    if isinstance(label, str) and label in classes:
        return label
    code = CategoryIndex(classes).find(cell_text(label), is_number=not isinstance(label, str))
    if code is None:
        raise error(
            f"`{option}` names {quoted(label)}, which is not a class of the target. "
            f"Its classes are {listed(list(classes), 20)}.",
            fields=[option],
        )
    return classes[code]
