"""The kinds of member. Each is the best by far on some tables, so their weights matter."""

from typing import NamedTuple

from wagwalsh.walsh.params import WalshParams

# A kind has a member for each fold, which that member never sees.
N_FOLDS = 8


class Kind(NamedTuple):
    name: str
    hidden: tuple[int, ...]
    pieces: int
    """Ramps for each numeric column."""
    rate: float = 0.0
    decay: float = 0.0
    input_decay: float = 0.0
    """AdamW's learning rate, and its weight decay after and in the first layer."""
    scale_rate: float = 0.0
    scale_decay: float = 0.0
    """The same for the column scales. High ones select columns."""
    score_scale: float = 0.0
    ramp_scale: float = 0.0
    """Factors on a column's standard score, and on its k ramps after division by sqrt(k)."""
    start: float = 0.0
    """The size of the first layer's random start."""
    smoothing: float = 0.0
    """The share of each target that is spread evenly over the classes."""
    solver: str = "adam"


# The first is trained before crosses are chosen, since its errors choose them.
KINDS = (
    Kind("deep", (32, 32, 32), 24, 0.015, 0.3, 0.3, 0.22, 0.0, 1, 1.5, 0.3, 0.02),
    Kind("broad", (64, 64), 8, 0.008, 0.3, 0.03, 0.12, 0.03, 2, 1.5, 10, 0.02),
    Kind("smooth", (64,), 1, 0.008, 0.3, 0.03, 0.12, 0.03, 2, 8, 10, 0.0),
    Kind("fine", (64, 32), 64, 0.008, 0.1, 0.1, 0.12, 0.03, 2, 5, 0.5, 0.0),
    Kind("additive", (32,), 64, 0.03, 0.3, 0.1, 0.45, 0.03, 1, 1.5, 0.3, 0.02),
    Kind("sharp", (32, 32), 64, 0.03, 1.0, 0.1, 0.45, 0.03, 2, 3, 4, 0.02),
    Kind("sparse", (64, 64), 24, 0.015, 0.03, 1.0, 0.045, 0.1, 4, 3, 4, 0.02),
    Kind("lm", (32,), 4, solver="lm"),
)
# The training rows on which a kind earns its time, if not on any. Small tables can afford more.
MIN_ROWS = {"fine": 5000}
MAX_ROWS = {"additive": 4999, "sharp": 800, "sparse": 800, "lm": 300}


def choose_kinds(params: WalshParams, n_rows: int, max_pieces: int) -> list[Kind]:
    """Those that suit the solver and the table's size, as far as there are members for them."""
    if params.uses_lm:
        kinds = [kind for kind in KINDS if kind.solver == "lm"]
    else:
        kinds = [
            kind
            for kind in KINDS
            if params.solver in (None, kind.solver)
            and MIN_ROWS.get(kind.name, 0) <= n_rows <= MAX_ROWS.get(kind.name, n_rows)
        ]
    kinds = [
        kind._replace(
            hidden=tuple(params.n_hidden or width for width in kind.hidden),
            pieces=min(kind.pieces, max_pieces),
        )
        for kind in kinds
    ]
    return kinds[: max(1, params.n_members // N_FOLDS)] if params.n_members else kinds


def ramp_sets(kinds: list[Kind]) -> list[int]:
    return sorted({kind.pieces for kind in kinds})
