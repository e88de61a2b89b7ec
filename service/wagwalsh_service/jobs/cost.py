"""The work that a training job asks for, and its limit."""

from typing import NamedTuple

from wagwalsh.errors import LimitError
from wagwalsh.training.spec import TrainingSpec
from wagwalsh.wagging import params as wagging
from wagwalsh.walsh import params as walsh

# The final fit, and the two behind intervals.
OTHER_FITS = 3
# What parameters that go by the table's shape are counted as.
USUAL_MEMBERS, USUAL_EPOCHS, USUAL_NODES = 32, 32, 64
# The most epochs that are counted where held-out rows stop the training.
ADAPTED_EPOCHS = 20
# A perceptron learns row by row, which takes this much longer a weight than a network's batches.
PERCEPTRON_COST = 10
# So that a billion epochs are refused on a small table too.
MIN_EPOCH_WORK = 2_000_000
# However large the table, this many times its default job is allowed.
DEFAULT_JOBS = 10


class Shape(NamedTuple):
    n_rows: int
    n_columns: int
    n_classes: int

    @property
    def n_outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1


def check_work(spec: TrainingSpec, shape: Shape, limit: float) -> None:
    """Refuse a job past the limit, and name the option whose default would save the most."""
    default = TrainingSpec(target=spec.target)
    limit = max(limit, DEFAULT_JOBS * job_work(default, shape))
    if (work := job_work(spec, shape)) <= limit:
        return
    without = {
        f"params.{name}": {"params": {key: spec.params[key] for key in spec.params.keys() - {name}}}
        for name in spec.params
    }
    without |= {name: {name: getattr(default, name)} for name in ("sweep", "cv_folds")}
    left = {name: job_work(spec.model_copy(update=undo), shape) for name, undo in without.items()}
    field = min(left, key=left.__getitem__)
    advice = f"Lower `{field.removeprefix('params.')}`"
    if field == "sweep":
        advice = "Give `sweep` fewer nodes or epochs"
    if spec.preset == "paper" and left[field] > max(limit, work / 2):
        field, advice = "preset", "Lower `n_members` or `max_epochs`, or leave out `preset`"
    raise LimitError(
        f"The job would take about {work:.2g} weight updates, and the limit for this table is "
        f"{limit:.2g} (WAGWALSH_MAX_JOB_WORK). {advice}.",
        fields=[field],
    )


def job_work(spec: TrainingSpec, shape: Shape) -> float:
    """Roughly how many times a weight is updated for a row."""
    is_paper, n_fits, work = spec.preset == "paper", spec.cv_folds + OTHER_FITS, 0.0
    if spec.algorithm != "walsh_mlp":
        given = (wagging.PAPER_SETTINGS if is_paper else {}) | spec.params
        work += n_fits * _wagged_fit(wagging.WaggedParams.model_construct(**given), shape)
    if spec.algorithm != "wagged_slp" and not spec.monotone:
        given = (walsh.PAPER_SETTINGS if is_paper else {}) | spec.params
        params = walsh.WalshParams.model_construct(**given)
        epochs = params.epoch_limit
        if params.adapt and params.holdout:
            epochs = min(epochs, ADAPTED_EPOCHS)
        n_fits += spec.cv_folds * spec.bias_variance
        work += n_fits * epochs * _walsh_epoch(params, params.n_hidden or USUAL_NODES, shape)
        if grid := spec.sweep:
            # Only the papers' vote carries on from one number of epochs to the next.
            epochs = sum({*grid.epochs}) if params.holdout else max(grid.epochs)
            by_capacity = (_walsh_epoch(params, nodes, shape) for nodes in {*grid.n_hidden})
            work += spec.cv_folds * epochs * sum(by_capacity)
    return work


def _wagged_fit(params: wagging.WaggedParams, shape: Shape) -> float:
    n_weights = (shape.n_columns + 1) * shape.n_outputs
    epoch = max(PERCEPTRON_COST * shape.n_rows * n_weights, MIN_EPOCH_WORK)
    return (params.n_members or USUAL_MEMBERS) * (params.max_epochs or USUAL_EPOCHS) * epoch


def _walsh_epoch(params: walsh.WalshParams, n_nodes: int, shape: Shape) -> float:
    """One epoch of all the members."""
    if params.uses_lm:
        n_rows = min(shape.n_rows, params.max_rows or shape.n_rows)
        n_weights = n_nodes * (shape.n_columns + 2)
        # A step solves a system whose side is the fewer of rows and weights.
        epoch = n_rows * n_weights * min(n_rows, n_weights)
        epoch *= shape.n_outputs if params.holdout else 1
    else:
        epoch = shape.n_rows * n_nodes * (shape.n_columns + n_nodes + shape.n_outputs)
    return (params.n_members or USUAL_MEMBERS) * max(epoch, MIN_EPOCH_WORK)
