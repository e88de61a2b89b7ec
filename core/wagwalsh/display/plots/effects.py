"""Plots of what each column does in a wagged model, from the JSON of its `WeightsView`."""

from collections import defaultdict
from typing import NamedTuple, Self

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from wagwalsh.common.arrays import Doubles
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import quoted
from wagwalsh.display.blocks import Blocks, Heading, Omitted, Plot, Text, omitted
from wagwalsh.display.plots.canvas import BLUE, GREY, ORANGE, class_colours, drawn, label, name_rows

MAX_COLUMNS = 6
# Of one column, such as the hour, the weekday and the trend of a time.
MAX_PARTS = 3
MAX_ROWS = 10
# Of more classes, a plot has those that its column moves most.
MAX_LINES = 4
HEIGHT = 2.2
MAX_TITLE = 60


class _Effects(NamedTuple):
    """One column's effects on a few classes."""

    colours: dict[str, str]
    """Each class that is drawn, with its colour."""
    values: Doubles
    """(classes, positions)"""
    empty: Doubles | None
    """(classes,) None unless training had empty cells."""

    @classmethod
    def of(cls, classes: list[str], effects: object, empty: list[float] | None) -> Self:
        values = np.array(effects)
        kept = np.sort(np.argsort(-np.ptp(values, axis=1), kind="stable")[:MAX_LINES])
        colours = class_colours([classes[k] for k in kept], classes)
        return cls(colours, values[kept], np.array(empty)[kept] if empty else None)


def effect_plots(weights: Json, ranked: list[Json]) -> Blocks:
    """Of the most important columns."""
    # A text's own curve may have only the effect of an empty cell.
    curves = _by_column(
        [each for each in weights["effects"] if each["knots"] or each["categories"]]
    )
    words = _by_column(weights["words"])
    names = [name for entry in ranked if (name := entry["column"]) in curves or name in words]
    if not names:
        return
    classes = weights["classes"]
    yield Heading("What each column does")
    yield Text(_key(classes, "log odds" if weights["link"] == "sigmoid" else "score"))
    for name in names[:MAX_COLUMNS]:
        if name in words:
            yield _words(name, words[name], classes)
        yield from (_curve(curve, classes) for curve in curves[name][:MAX_PARTS])
    if any(len(curves[name]) > MAX_PARTS for name in names[:MAX_COLUMNS]):
        yield Omitted(f"the parts of a column after its {MAX_PARTS} strongest")
    yield from omitted(len(names), MAX_COLUMNS, "column", "columns")


def _by_column(entries: list[Json]) -> defaultdict[str, list[Json]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[entry["column"]].append(entry)
    return grouped


def _key(classes: list[str], unit: str) -> str:
    whose = f"class {quoted(classes[0])}" if len(classes) == 1 else "each class"
    text = (
        f"What a value adds to the {unit} of {whose}, whatever the other cells are. "
        "Above 0 makes the class likelier. Each plot has its own scale"
    )
    most = f", and the {MAX_LINES} classes that its column moves most"
    return f"{text}{most if len(classes) > MAX_LINES else ''}."


def _words(column: str, words: list[Json], classes: list[str]) -> Plot:
    effects = _Effects.of(classes, np.transpose([word["weights"] for word in words]), None)
    svg = drawn(_draw_names, [word["word"] for word in words], effects, height=HEIGHT)
    return Plot(
        f"{label(column, MAX_TITLE)}: words", "The heaviest, each as a text of its own.", svg
    )


def _curve(curve: Json, classes: list[str]) -> Plot:
    effects = _Effects.of(
        classes, curve["effects"], curve["empty"] if curve["had_missing"] else None
    )
    title = label(": ".join(filter(None, [curve["column"], curve["part"]])), MAX_TITLE)
    if curve["kind"] != "category":
        caption = "" if effects.empty is None else "Dotted: an empty cell."
        return Plot(title, caption, drawn(_draw_line, curve, effects, height=HEIGHT))
    n = curve["n_categories"]
    caption = f"{MAX_ROWS} of the strongest of its {n:,} values." if n > MAX_ROWS else ""
    return Plot(title, caption, drawn(_draw_names, curve["categories"], effects, height=HEIGHT))


def _draw_line(axes: Axes, curve: Json, effects: _Effects) -> None:
    knots = np.array(curve["knots"])
    if curve["kind"] == "number":
        axes.locator_params(axis="x", nbins=4, integer=not (knots[[0, -1]] % 1).any())
    else:
        # Matplotlib's own date axis fails near 9999-12-31, which tables use for "never".
        ticks = np.unique(np.linspace(knots[0], knots[-1], 3).astype(np.int64))
        moments = ticks.astype("datetime64[D]" if curve["kind"] == "date" else "datetime64[s]")
        axes.set_xticks(ticks, [str(moment).replace("T", "\n") for moment in moments], size=8)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for k, colour in enumerate(effects.colours.values()):
        axes.plot(knots, effects.values[k], color=colour, marker="o" if len(knots) <= 2 else "")
        if effects.empty is not None:
            axes.axhline(effects.empty[k], color=colour, linestyle="dotted", linewidth=1)
    _name_classes(axes, effects.colours)


def _draw_names(axes: Axes, names: list[str], effects: _Effects) -> None:
    if len(effects.colours) == 1:  # The strongest each way.
        order = np.argsort(-effects.values[0], kind="stable")
        shown = np.delete(order, np.arange(MAX_ROWS // 2, len(order) - MAX_ROWS // 2))
    else:
        shown = np.argsort(-np.abs(effects.values).max(axis=0), kind="stable")[:MAX_ROWS]
    names, values = [names[j] for j in shown], effects.values[:, shown]
    if effects.empty is not None:
        names, values = [*names, "(empty)"], np.column_stack([values, effects.empty])
    if len(values) == 1:
        axes.barh(range(len(names)), values[0], 0.6, color=np.where(values[0] < 0, ORANGE, BLUE))
    else:
        for own, colour in zip(values, effects.colours.values(), strict=True):
            axes.plot(own, range(len(names)), "o", color=colour)
    name_rows(axes, names)
    axes.locator_params(axis="x", nbins=3)
    _name_classes(axes, effects.colours)


def _name_classes(axes: Axes, colours: dict[str, str]) -> None:
    if len(colours) > 1:
        keys = [Line2D([], [], color=colour) for colour in colours.values()]
        names = [label(name, 14) for name in colours]
        n_across = len(names) if sum(map(len, names)) <= 20 else 2
        axes.figure.legend(keys, names, loc="outside upper center", ncols=n_across)
