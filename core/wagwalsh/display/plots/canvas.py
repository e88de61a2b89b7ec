"""One look for every plot, which reads on a light page and on a dark one."""

import warnings
from collections.abc import Callable, Sequence
from io import BytesIO
from threading import Lock
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from rich.cells import cell_len, set_cell_size

from wagwalsh.common.messages import plain

COLOURS = BLUE, ORANGE, *_ = "#5577ea", "#e5833a", "#1fa187", "#a866cc", "#c9a400", "#e0609a"
GREY = "#7c828e"
# In inches. Two fit side by side in a narrow notebook, and three in a wide one.
WIDTH, HEIGHT = 3.1, 2.6
MAX_LABEL = 20

# Matplotlib's settings are global: a second thread would save ours, and restore them for good.
_DRAWING = Lock()
_STYLE: dict[str, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans"],  # The default list would be repeated for each label.
    "text.parse_math": False,  # A `$` in a name is a dollar.
    "svg.fonttype": "none",  # The browser draws the text, and has fonts for every script.
    "svg.hashsalt": "wagwalsh",  # A cell that is run again gives the same bytes.
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["axes.edgecolor", "grid.color"], GREY),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.6,
    "legend.fontsize": 8,
    "legend.handlelength": 1.2,
    "lines.markersize": 4,
}


def drawn(
    draw: Callable[..., None], *data: Any, width: float = WIDTH, height: float = HEIGHT
) -> bytes:
    """The SVG of `draw(axes, *data)`. It leaves pyplot and the user's own settings alone."""
    with _DRAWING, style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
        figure = Figure((width, height), layout="constrained")
        draw(figure.add_subplot(), *data)
        figure.savefig(svg := BytesIO(), format="svg", transparent=True, metadata={"Date": None})
    return svg.getvalue()


def class_colours(shown: Sequence[str], classes: Sequence[str]) -> dict[str, str]:
    """A class has one colour in every plot, where there are colours enough for them all."""
    colours = dict(zip(classes if len(classes) <= len(COLOURS) else shown, COLOURS, strict=False))
    return {name: colours[name] for name in shown}


def label(name: str, most: int = MAX_LABEL) -> str:
    """Cut in the middle if it is long, since names that start alike often differ at the end."""
    if cell_len(text := plain(name)) <= most:
        return text
    start, end = set_cell_size(text, most - 6), set_cell_size(text[::-1], 5)[::-1]
    return f"{start.rstrip()}…{end.lstrip()}"


def name_rows(axes: Axes, names: Sequence[str], most: int = MAX_LABEL) -> None:
    """Ready the axes for a bar or dot by each name, from the top down."""
    axes.set_yticks(range(len(names)), [label(name, most) for name in names])
    margin = max(0.6, (5 - len(names)) / 2)  # Or a few bars would be very thick.
    axes.set_ylim(len(names) - 1 + margin, -margin)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=GREY, linewidth=0.6)
