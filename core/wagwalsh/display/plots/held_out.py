"""Plots of how a model did on held-out rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from wagwalsh.common.messages import percent
from wagwalsh.display.blocks import Blocks, Json, Plot
from wagwalsh.display.measures import MAX_CLASSES, decimal
from wagwalsh.display.models import MAX_COLUMNS
from wagwalsh.display.plots.canvas import BLUE, COLOURS, GREY, ORANGE, drawn, label, name_rows

# Of many classes, this many ROC curves are named, and this many mistakes.
N_NAMED = 3
# A confusion matrix of more classes has no room for counts.
MAX_COUNTED = 6


def plots(model: Json) -> Blocks:
    if model["report"]["roc"]:
        yield _roc(model)
    yield _calibration(model["report"]["calibration"])
    yield _confusion(model["classes"], np.array(model["metrics"]["confusion_matrix"]))
    yield _importance(model["report"]["importance"])


def _roc(model: Json) -> Plot:
    areas = {entry["label"]: entry["auc"] for entry in model["metrics"]["per_class"]}
    curves = sorted(model["report"]["roc"], key=lambda curve: areas[curve["label"]] or 0)
    n_named = len(curves) if len(curves) <= len(COLOURS) else N_NAMED

    def draw(axes: Axes) -> None:
        _unit_square(axes, "False positive rate", "True positive rate")
        for place, curve in enumerate(curves):
            rates = curve["false_positive_rate"], curve["true_positive_rate"]
            if place < n_named:
                name = f"AUC {decimal(areas[curve['label']])}: {label(curve['label'], 16)}"
                axes.plot(*rates, color=COLOURS[place], label=name)
            else:
                axes.plot(*rates, color=GREY, linewidth=0.5, alpha=0.4, zorder=1)
        axes.legend(loc="lower right")

    caption = "Each class against the rest. " if len(curves) > 1 else ""
    caption += "The hardest are named. " if n_named < len(curves) else ""
    return Plot("ROC", f"{caption}The diagonal is chance.", drawn(draw))


def _calibration(curve: Json) -> Plot:
    def draw(axes: Axes) -> None:
        about = "the likeliest class" if curve["label"] is None else label(curve["label"], 16)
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


def _confusion(classes: list[str], counts: np.ndarray) -> Plot:
    is_right = np.eye(len(classes), dtype=bool)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    cells = to_rgba_array([ORANGE, BLUE])[is_right.astype(int)]
    is_counted = len(classes) <= MAX_COUNTED
    # Faint enough to read a count on. Without counts, the square root shows rare mistakes too.
    cells[..., 3] = 0.35 * shares if is_counted else np.sqrt(shares)

    def draw(axes: Axes) -> None:
        axes.imshow(cells, interpolation="none", aspect="auto")
        named = classes if len(classes) <= MAX_CLASSES else []
        names, size = [label(name, 12) for name in named], min(9, 170 / len(classes))
        is_turned = max(map(len, names), default=0) * size * len(names) > 250
        turn: Json = {"rotation": 45, "rotation_mode": "anchor", "ha": "right"} if is_turned else {}
        axes.set_xticks(range(len(names)), names, fontsize=size, **turn)
        axes.set_yticks(range(len(names)), names, fontsize=size)
        axes.set(xlabel="Predicted", ylabel="True class")
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        for (true, given), count in np.ndenumerate(counts) if is_counted else ():
            axes.text(given, true, f"{count:,}", ha="center", va="center", weight="bold")

    caption = "Shaded by the share of each true class."
    if not is_counted and (mistakes := _commonest_mistakes(classes, counts * ~is_right)):
        caption += f" Most often mistaken: {mistakes}."
    return Plot("Confusion matrix", caption, drawn(draw))


def _commonest_mistakes(classes: list[str], errors: np.ndarray) -> str:
    commonest = np.argsort(-errors, axis=None, kind="stable")[:N_NAMED]
    return ", ".join(
        f"{label(classes[true])} for {label(classes[given])} ({errors[true, given]:,})"
        for true, given in zip(*np.unravel_index(commonest, errors.shape), strict=True)
        if errors[true, given]
    )


def _importance(ranked: list[Json]) -> Plot:
    shown = ranked[:MAX_COLUMNS]

    def draw(axes: Axes) -> None:
        sizes, errors = (
            [entry[key] for entry in shown] for key in ("importance", "standard_error")
        )
        lines = {"ecolor": GREY, "elinewidth": 1}
        axes.barh(range(len(shown)), sizes, 0.6, xerr=errors, color=BLUE, error_kw=lines)
        name_rows(axes, [entry["column"] for entry in shown])
        axes.set_xlabel("Log loss added")

    caption = "What shuffling a column costs, with one standard error."
    if len(shown) < len(ranked):
        caption += f" The first {len(shown)} of {len(ranked):,}."
    return Plot("Column importance", caption, drawn(draw))
