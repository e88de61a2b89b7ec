"""The compiled delta rule against a slow, obvious one, and the row orders that both use."""

import itertools
import os
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from wagwalsh import WaggedPerceptronClassifier
from wagwalsh.features.encoding_fit import fit_encoding
from wagwalsh.features.sampling import assign_folds
from wagwalsh.wagging import batch as batch_module
from wagwalsh.wagging import kernels
from wagwalsh.wagging.batch import MemberConfig, draw_batch, starting_state, train_batch
from wagwalsh.wagging.equations import delta_rule_epoch, output
from wagwalsh.wagging.packing import N_FOLDS, PackedRows
from wagwalsh.wagging.params import PAPER_SETTINGS, WaggedParams
from wagwalsh.wagging.sharding import shards


def make_problem(n_rows, n_columns, n_classes, *, whole_numbers, noise=1.0):
    """One-hot features keep every sum exact, and make ties common."""
    rng = np.random.default_rng(n_rows + n_columns)
    shape = n_rows, n_columns
    values = rng.integers(3, size=shape).astype(float) if whole_numbers else rng.normal(size=shape)
    scores = (values - values.mean(axis=0)) @ rng.normal(size=(n_columns, n_classes))
    labels = (scores + noise * rng.normal(size=scores.shape)).argmax(axis=1)
    if len(set(labels)) < n_classes:
        labels[:n_classes] = np.arange(n_classes)
    coded = range(n_columns) if whole_numbers else ()
    training = fit_encoding(values, labels, categorical=coded, style="standard")
    packed = PackedRows.encode(
        training, assign_folds(labels, None, N_FOLDS, rng), shards(labels, 1, rng)[0]
    )
    return packed, np.column_stack([training.features(), np.ones(n_rows)])


def make_config(packed, n_epochs, *, uneven_rates=False, **settings):
    rates = np.ones((N_FOLDS, packed.n_inputs), np.float32)
    if uneven_rates:
        rates *= np.random.default_rng(0).uniform(0.02, 0.2, rates.shape)
    return MemberConfig(WaggedParams(**PAPER_SETTINGS | settings), n_epochs, rates)


def drawn(packed, config, members):
    return draw_batch(packed, config.params.sampling, (7,), members)


def shuffled(rows, stream):
    for last in range(len(rows) - 1, 0, -1):
        stream = (stream * 6364136223846793005 + 1442695040888963407) % 2**64
        other = (stream >> 32) * (last + 1) >> 32
        rows[last], rows[other] = rows[other], rows[last]
    return stream


def slow_member(inputs, packed, config, batch, lane):
    """One member, a row at a time, in doubles. It shares only its random draws with the kernel."""
    params, labels, start = config.params, packed.labels, starting_state(packed, config, batch)
    order, stream = start.order[lane].tolist(), int(start.streams[lane])
    first_stream, noise = int(start.streams[0]), start.noise
    rates = config.rates[batch.members[lane] % N_FOLDS].astype(float)
    weights = np.zeros((inputs.shape[1], packed.n_classes if packed.n_classes > 2 else 1))
    end, epoch_means, candidates, errors = weights.copy(), [], [], []
    for epoch in range(1, config.n_epochs + 1):
        stream, first_stream = shuffled(order, stream), shuffled(order.copy(), first_stream)
        visited = []
        for step, row in enumerate(order, start=first_stream >> 40):
            x, target = inputs[row], labels[row]
            if packed.n_classes == 2:
                margin = noise[step * 8 % len(noise) + lane]
                answer = output(x @ weights - (margin if target else -margin))
                weights[:, 0] += rates * (target - answer) * x  # Eq. 2
            else:
                scores = (
                    x @ weights
                    + noise[step * packed.n_classes % (len(noise) // 2) :][: packed.n_classes]
                )
                scores[target] -= params.margin
                if (answer := output(scores)) != target:
                    weights[:, target] += rates * x
                    weights[:, answer] -= rates * x
            visited.append(weights.copy())
        previous, end = end, np.mean(visited[-params.window :], axis=0)
        weights = (1 - params.weight_decay) * (end + params.momentum * (end - previous))
        sampled = visited[:: -kernels.MEAN_STRIDE]
        epoch_means.append(end if params.window > 1 else np.mean(sampled, axis=0))
        run_mean = np.average(epoch_means, axis=0, weights=range(1, epoch + 1))
        candidates.append(run_mean if params.keep == "mean" else end)
        errors.append(int((output(inputs[order] @ candidates[-1]) != labels[order]).sum()))
        if params.error_threshold is not None and errors[-1] <= params.error_threshold:
            break
    return candidates[np.argmin(errors) if params.keep == "best" else -1], end, errors


def assert_matches_slow_members(inputs, packed, config, batch, tolerance):
    batch = drawn(packed, config, batch)
    members = train_batch(packed, config, batch)
    for lane, member in enumerate(members):
        kept, last, errors = slow_member(inputs, packed, config, batch, lane)
        assert member.errors.tolist() == errors
        np.testing.assert_allclose(member.kept, kept, rtol=tolerance, atol=tolerance)
        np.testing.assert_allclose(member.last, last, rtol=tolerance, atol=tolerance)
    return members


BATCHES = [(2, range(8)), (2, range(8, 13)), (2, range(2)), (3, range(1)), (11, range(5, 6))]


@pytest.mark.parametrize(("n_classes", "batch"), BATCHES)
def test_the_kernel_is_the_printed_delta_rule(n_classes, batch):
    packed, inputs = make_problem(45, 4, n_classes, whole_numbers=True)
    config = make_config(packed, 3, error_threshold=None)
    batch = drawn(packed, config, batch)
    for lane, member in enumerate(train_batch(packed, config, batch)):
        order, stream = batch.order[lane].tolist(), int(batch.streams[lane])
        weights = np.zeros(member.last.shape)
        for _ in range(3):
            stream = shuffled(order, stream)
            weights = delta_rule_epoch(weights, inputs[order], packed.labels[order])
        np.testing.assert_array_equal(member.last, weights)


@pytest.mark.parametrize(("n_classes", "batch"), BATCHES)
@pytest.mark.parametrize(
    "settings", [{}, {"keep": "last"}, {"sampling": "bootstrap"}, {"sampling": "folds"}], ids=str
)
def test_the_papers_rule_is_followed_exactly_ties_included(n_classes, batch, settings):
    packed, inputs = make_problem(45, 4, n_classes, whole_numbers=True)
    assert_matches_slow_members(inputs, packed, make_config(packed, 6, **settings), batch, 0)


@pytest.mark.parametrize(("n_classes", "batch"), BATCHES[::2] + BATCHES[3:4])
@pytest.mark.parametrize(
    "settings",
    [
        {"margin": 1.0, "keep": "mean", "sampling": "folds"},
        {"margin": 0.5, "margin_noise": 0.0},
        {"weight_decay": 0.2},
        {"momentum": 0.8},
        {"window": 7, "momentum": 0.5, "weight_decay": 0.1},
        {"window": 1000, "keep": "mean"},
    ],
    ids=str,
)
def test_each_option_matches_its_definition(n_classes, batch, settings):
    packed, inputs = make_problem(75, 9, n_classes, whole_numbers=False)
    config = make_config(packed, 4, uneven_rates=True, error_threshold=None, **settings)
    assert_matches_slow_members(inputs, packed, config, batch, 1e-4)


@pytest.mark.parametrize("n_columns", [1, 6, 7, 8, 15, 16, 70])
def test_any_width_is_padded_correctly(n_columns):
    packed, inputs = make_problem(30, n_columns, 2, whole_numbers=False)
    assert_matches_slow_members(inputs, packed, make_config(packed, 2), range(8), 1e-4)


@pytest.mark.parametrize(("n_classes", "batch"), [BATCHES[0], BATCHES[3]])
def test_a_table_too_large_for_the_cache(n_classes, batch):
    packed, inputs = make_problem(200, 250, n_classes, whole_numbers=True)
    assert packed.rows.size > kernels.CACHED_CELLS
    assert_matches_slow_members(inputs, packed, make_config(packed, 1), batch, 0)


@pytest.mark.parametrize("threshold", [0, 2])
def test_members_of_a_batch_stop_one_by_one(threshold):
    packed, inputs = make_problem(50, 5, 2, whole_numbers=True, noise=0)
    config = make_config(packed, 200, error_threshold=threshold)
    members = assert_matches_slow_members(inputs, packed, config, range(8), 0)
    assert len({len(member.errors) for member in members}) > 2
    for member in members:
        assert member.errors[-1] <= threshold < member.errors[:-1].min(initial=threshold + 1)


def test_a_bootstrap_sample_draws_with_replacement():
    packed, _ = make_problem(10_000, 1, 2, whole_numbers=False)
    rows = draw_batch(packed, "bootstrap", (0,), range(1)).order[0]
    assert len(rows) == 10_000
    assert 6200 < len(set(rows)) < 6450


def test_pausing_between_epochs_changes_nothing(monkeypatch):
    packed, _ = make_problem(60, 5, 2, whole_numbers=False)
    config = make_config(packed, 10, keep="mean", margin=1.0, momentum=0.5, error_threshold=None)
    batch = drawn(packed, config, range(8))
    whole = train_batch(packed, config, batch)
    monkeypatch.setattr(batch_module, "CELLS_PER_CALL", 3 * packed.rows.size)
    for paused, member in zip(train_batch(packed, config, batch), whole, strict=True):
        np.testing.assert_array_equal(paused.kept, member.kept)
        np.testing.assert_array_equal(paused.errors, member.errors)


def test_every_member_draws_its_own_uniform_order_in_every_epoch():
    packed, _ = make_problem(4, 1, 2, whole_numbers=False)
    config = make_config(packed, 1)
    state = starting_state(packed, config, drawn(packed, config, range(8)))
    zero, one = np.float32(0), np.float32(1)
    rule = kernels.Rule(zero, one, zero, 1, kernels.KEEP_LAST, -1, np.zeros(0, int), config.signs)
    no_errors, no_path = np.zeros((0, 8), np.int32), np.zeros((0, 1, 8), np.float32)
    orders = []
    for _ in range(6000):
        kernels.train(packed.rows, packed.labels, 2, state, rule, 1, no_errors, no_path)
        orders.append([tuple(order) for order in state.order.tolist()])
    pairs = list(itertools.product(itertools.permutations(range(4)), repeat=2))
    across_members = Counter((epoch[0], epoch[7]) for epoch in orders)
    across_epochs = Counter((this[3], then[3]) for this, then in itertools.pairwise(orders))
    for counts in (across_members, across_epochs):
        assert set(counts) <= set(pairs)
        assert chisquare([counts[pair] for pair in pairs]).pvalue > 0.001


def test_all_fits_share_one_compiled_kernel():
    values = np.random.default_rng(0).normal(size=(30, 3))
    for n_classes, make in itertools.product(
        (2, 3), (WaggedPerceptronClassifier, WaggedPerceptronClassifier.from_paper)
    ):
        labels = np.arange(30) % n_classes
        make(n_members=3, max_epochs=1).fit(values, labels).trace(values, labels)
    assert len(kernels.train.signatures) == 1


@pytest.mark.integration
def test_the_kernels_match_on_a_cpu_without_wide_vectors(tmp_path):
    plain_cpu = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-m", "not integration", __file__],
        env=os.environ | plain_cpu | {"NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
