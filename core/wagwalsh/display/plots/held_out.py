"""Plots of how a model did on held-out rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from rich.cells import cell_len

from wagwalsh.common.arrays import Indices
from wagwalsh.common.json_objects import Json
from wagwalsh.common.messages import percent, quoted
from wagwalsh.display.blocks import Blocks, Plot
from wagwalsh.display.measures import MAX_CLASSES, decimal
from wagwalsh.display.models import MAX_COLUMNS
from wagwalsh.display.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    HEIGHT,
    ORANGE,
    WIDTH,
    class_colours,
    drawn,
    label,
    name_rows,
)

# Of many classes, this many ROC curves are named, and this many mistakes.
N_NAMED = 3
# A confusion matrix of more classes takes the width of two plots.
MAX_NARROW = 5


def plots(model: Json) -> Blocks:
    if model["report"]["roc"]:
        yield _roc(model)
    yield _calibration(model["report"]["calibration"])
    counts, ranked = np.array(model["metrics"]["confusion_matrix"]), model["report"]["importance"]
    # Three plots make a row, and the fourth is wide.
    if len(counts) <= MAX_NARROW:
        yield _confusion(model["classes"], counts, WIDTH, HEIGHT)
        yield _importance(ranked, 2 * WIDTH, 0.8 + 0.18 * min(len(ranked), MAX_COLUMNS))
    else:
        yield _importance(ranked, WIDTH, HEIGHT)
        yield _confusion(model["classes"], counts, 2 * WIDTH, min(5.5, 2 + 0.15 * len(counts)))


def _roc(model: Json) -> Plot:
    areas = {entry["label"]: entry["auc"] for entry in model["metrics"]["per_class"]}
    curves = sorted(model["report"]["roc"], key=lambda curve: areas[curve["label"]] or 0)
    n_named = len(curves) if len(curves) <= len(COLOURS) else N_NAMED
    classes = [curve["label"] for curve in model["report"]["roc"]]
    colours = class_colours([curve["label"] for curve in curves[:n_named]], classes)

    def draw(axes: Axes) -> None:
        _unit_square(axes, "False positive rate", "True positive rate")
        for curve in curves:
            rates = curve["false_positive_rate"], curve["true_positive_rate"]
            if curve["label"] in colours:
                name = f"AUC {decimal(areas[curve['label']])}"
                name += f" for {label(curve['label'], 14)}" if len(curves) > 1 else ""
                axes.plot(*rates, color=colours[curve["label"]], label=name)
            else:
                axes.plot(*rates, color=GREY, linewidth=0.5, alpha=0.4, zorder=1)
        axes.legend(loc="lower right")

    whose = "Each class" if len(curves) > 1 else f"Class {quoted(curves[0]['label'])}"
    named = " The hardest are named." if n_named < len(curves) else ""
    return Plot("ROC", f"{whose} against the rest. The diagonal is chance.{named}", drawn(draw))


def _calibration(curve: Json) -> Plot:
    def draw(axes: Axes) -> None:
        about = "the likeliest class" if curve["label"] is None else f"'{label(curve['label'])}'"
        _unit_square(axes, f"Probability of {about}", "How often it was so")
        points, n_rows = (curve["predicted"], curve["observed"]), np.array(curve["n_rows"])
        axes.plot(*points, color=BLUE, linewidth=1)
        axes.scatter(*points, s=6 + 90 * n_rows / n_rows.max(), color=BLUE, clip_on=False)

    caption = (
        f"On the diagonal, probabilities mean what they say. The mean gap is "
        f"{percent(curve['error'])}. A larger dot has more rows."
    )
    return Plot("Calibration", caption, drawn(draw))


def _unit_square(axes: Axes, across: str, up: str) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.6, linestyle="dashed")
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=across, ylabel=up)


def _confusion(classes: list[str], counts: Indices, width: float, height: float) -> Plot:
    is_right, is_named = np.eye(len(classes), dtype=bool), len(classes) <= MAX_CLASSES
    cells = to_rgba_array([ORANGE, BLUE])[is_right.astype(int)]
    # The square root shows rare mistakes too. A cell with a count is faint, so that it reads.
    cells[..., 3] = np.sqrt(counts / counts.sum(axis=1, keepdims=True).clip(1))
    cells[..., 3] *= 0.3 if is_named else 1

    def draw(axes: Axes) -> None:
        axes.imshow(cells, interpolation="none", aspect="auto")
        axes.set(xlabel="Predicted", ylabel="True class", xticks=[], yticks=[])
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        if is_named:
            _write_counts(axes, [label(name, int(4 * width)) for name in classes], counts, width)

    caption = "Shaded by the share of each true class."
    if len(classes) > MAX_NARROW and (mistakes := _commonest_mistakes(classes, counts * ~is_right)):
        caption += f" Most often mistaken: {mistakes}."
    return Plot("Confusion matrix", caption, drawn(draw, width=width, height=height))


def _write_counts(axes: Axes, names: list[str], counts: Indices, width: float) -> None:
    # A character takes about two thirds of its size across. Sizes are in points.
    longest = max(map(cell_len, names))
    cell = (72 * width - 25 - 5 * longest) / len(names)
    slant: Json = {"rotation": 45, "rotation_mode": "anchor", "ha": "right"}
    axes.set_xticks(range(len(names)), names, size=8, **slant if 5.5 * longest > cell else {})
    axes.set_yticks(range(len(names)), names, size=8)
    # A large matrix is clearer without its zeros.
    least, weight = (1, "normal") if len(names) > MAX_NARROW else (0, "bold")
    for true, given in np.argwhere(counts >= least):
        count = f"{counts[true, given]:,}"
        size = min(9, 1.2 * cell / max(2.5, len(count)))
        axes.text(given, true, count, ha="center", va="center", size=size, weight=weight)


def _commonest_mistakes(classes: list[str], errors: Indices) -> str:
    commonest = np.argsort(-errors, axis=None, kind="stable")[:N_NAMED]
    return ", ".join(
        f"{label(classes[true])} for {label(classes[given])} ({errors[true, given]:,})"
        for true, given in zip(*np.unravel_index(commonest, errors.shape), strict=True)
        if errors[true, given]
    )


def _importance(ranked: list[Json], width: float, height: float) -> Plot:
    shown = ranked[:MAX_COLUMNS]

    def draw(axes: Axes) -> None:
        sizes, errors = (
            [entry[key] for entry in shown] for key in ("importance", "standard_error")
        )
        lines = {"ecolor": GREY, "elinewidth": 1}
        axes.barh(range(len(shown)), sizes, 0.6, xerr=errors, color=BLUE, error_kw=lines)
        name_rows(axes, [entry["column"] for entry in shown], int(6.5 * width))
        axes.locator_params(axis="x", nbins=int(width))
        axes.set_xlabel("Log loss added")

    caption = "What shuffling a column costs, with one standard error."
    if len(shown) < len(ranked):
        caption += f" The first {len(shown)} of {len(ranked):,}."
    return Plot("Column importance", caption, drawn(draw, width=width, height=height))
