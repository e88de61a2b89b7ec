"""Figures, in one style and small enough to keep beside the docs."""

from contextlib import contextmanager

from matplotlib.figure import Figure


@contextmanager
def figure(path, n_rows, n_columns, **sharing):
    """Yield a flat list of axes, and save them to `path` afterwards."""
    canvas = Figure(figsize=(10, 3 * n_rows + 0.2), layout="constrained")
    axes = list(canvas.subplots(n_rows, n_columns, squeeze=False, **sharing).flat)
    for plot in axes:
        plot.spines[["top", "right"]].set_visible(False)
        plot.grid(alpha=0.25)
    yield axes
    canvas.savefig(path, dpi=90)
