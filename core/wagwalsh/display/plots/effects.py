"""Plots of what each column does in a wagged model, from the JSON of its `WeightsView`."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D

from wagwalsh.common.arrays import Doubles
from wagwalsh.display.blocks import Blocks, Heading, Json, Plot, Text, omitted
from wagwalsh.display.plots.canvas import BLUE, COLOURS, GREY, ORANGE, drawn, label, name_rows

MAX_PLOTS = 6
MAX_ROWS = 10
# Of more classes, a plot has those that its column moves most.
MAX_LINES = 4
SIZE = 3.3, 2.2


class _Effects(NamedTuple):
    """One column's effects on a few classes."""

    classes: list[str]
    values: Doubles
    """(classes, positions)"""
    empty: Doubles | None
    """(classes,) None unless training had empty cells."""

    @classmethod
    def of(cls, classes: list[str], effects: object, empty: list[float] | None) -> "_Effects":
        values = np.array(effects)
        kept = np.sort(np.argsort(-np.ptp(values, axis=1), kind="stable")[:MAX_LINES])
        return cls(
            [classes[k] for k in kept], values[kept], np.array(empty)[kept] if empty else None
        )


def effect_plots(weights: Json, ranked: list[Json]) -> Blocks:
    """Of the most important columns. A column with several parts shows its strongest."""
    curves = {curve["column"]: curve for curve in reversed(weights["effects"])}
    words = defaultdict(list)
    for word in weights["words"]:
        words[word["column"]].append(word)
    names = [name for entry in ranked if (name := entry["column"]) in curves or name in words]
    if not names:
        return
    classes = weights["classes"]
    yield Heading("What each column does")
    yield Text(_key(classes, "score" if weights["link"] == "vote" else "log odds"))
    for name in names[:MAX_PLOTS]:
        yield _words(name, words[name], classes) if name in words else _curve(curves[name], classes)
    yield from omitted(len(names), MAX_PLOTS, "column", "columns")


def _key(classes: list[str], unit: str) -> str:
    whose = classes[0] if len(classes) == 1 else "each class"
    text = (
        f"What a value adds to the {unit} of {whose}, whatever the other cells are. "
        "Above 0 makes it likelier."
    )
    if len(classes) > MAX_LINES:
        text += f" Each plot has the {MAX_LINES} classes that its column moves most."
    return text


def _words(column: str, words: list[Json], classes: list[str]) -> Plot:
    effects = _Effects.of(classes, np.transpose([word["weights"] for word in words]), None)
    svg = drawn(_draw_names, [word["word"] for word in words], effects, size=SIZE)
    return Plot(column, "Its heaviest words, each as a text of its own.", svg)


def _curve(curve: Json, classes: list[str]) -> Plot:
    effects = _Effects.of(classes, curve["effects"], curve["had_missing"] and curve["empty"])
    title = curve["column"] if curve["part"] is None else f"{curve['column']}: {curve['part']}"
    if curve["kind"] != "category":
        caption = "" if effects.empty is None else "Dotted: an empty cell."
        return Plot(title, caption, drawn(_draw_line, curve, effects, size=SIZE))
    n = curve["n_categories"]
    caption = f"The {MAX_ROWS} of its {n:,} values that do most." if n > MAX_ROWS else ""
    return Plot(title, caption, drawn(_draw_names, curve["categories"], effects, size=SIZE))


def _draw_line(axes: Axes, curve: Json, effects: _Effects) -> None:
    knots = np.array(curve["knots"])
    if curve["kind"] != "number":
        knots /= 1 if curve["kind"] == "date" else 86_400  # Matplotlib counts days since 1970.
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=5))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.locator_params(axis="x", nbins=5)
    axes.axhline(0, color=GREY, linewidth=0.6)
    for k, own in enumerate(effects.values):
        axes.plot(knots, own, color=COLOURS[k], marker="o" if len(knots) <= 2 else "")
        if effects.empty is not None:
            axes.axhline(effects.empty[k], color=COLOURS[k], linestyle="dotted", linewidth=1)
    _name_classes(axes, effects.classes)


def _draw_names(axes: Axes, names: list[str], effects: _Effects) -> None:
    shown = np.argsort(-np.abs(effects.values).max(axis=0), kind="stable")[:MAX_ROWS]
    shown = shown[np.argsort(-effects.values[0, shown], kind="stable")]
    names, values = [names[j] for j in shown], effects.values[:, shown]
    if effects.empty is not None:
        names, values = [*names, "(empty)"], np.column_stack([values, effects.empty])
    if len(values) == 1:
        axes.barh(range(len(names)), values[0], 0.6, color=np.where(values[0] < 0, ORANGE, BLUE))
    else:
        for own, colour in zip(values, COLOURS, strict=False):
            axes.plot(own, range(len(names)), "o", color=colour)
    name_rows(axes, names)
    _name_classes(axes, effects.classes)


def _name_classes(axes: Axes, classes: list[str]) -> None:
    if len(classes) > 1:
        keys = [Line2D([], [], color=colour) for colour in COLOURS[: len(classes)]]
        names = [label(name, 14) for name in classes]
        n_across = len(names) if sum(map(len, names)) <= 20 else 2
        axes.figure.legend(keys, names, loc="outside upper center", ncols=n_across)
