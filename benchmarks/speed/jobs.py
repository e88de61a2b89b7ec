"""Whole default jobs, report included: beside one CatBoost fit, and as rows grow."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

import numpy as np
import polars as pl
import psutil
from sklearn.metrics import log_loss

from benchmarks.accuracy.peers import make_peer
from benchmarks.accuracy.tables import SUITES, find_tables, read_frame
from benchmarks.speed.report import print_table
from benchmarks.speed.service import LABELLED, wagwalsh
from benchmarks.speed.tables import GROWING_ROWS, TARGET, synthetic_table
from benchmarks.speed.timing import alternate, geometric_mean
from wagwalsh import load, train

TEST_ROWS = 100_000


def beside_catboost(folder, options):
    """One run of each on every table, since there are many tables and they take long."""
    rows, ratios = [], {suite: [] for suite in SUITES}
    with wagwalsh(folder) as ours:
        ours.train(ours.upload(LABELLED), "wagged_slp")  # Waits out the warm-up.
        for name, (suite, path) in find_tables(options.data).items():
            if name not in (options.tables or [name]):
                continue
            job = partial(ours.train, ours.upload_file(path)["id"], "auto", target=TARGET)
            [[seconds, peer]] = alternate([job, _catboost_fit(path)], 1)
            ratios[suite].append(seconds / peer)
            cells = (f"{figure:.2f}" for figure in (seconds, peer, seconds / peer))
            rows.append([name, f"{len(read_frame(path)[1]):,}", *cells])
    ratios["all"] = [ratio for own in ratios.values() for ratio in own]
    for suite, own in ratios.items():
        if own:
            rows.append([f"Geometric mean, {suite}", "", "", "", f"{geometric_mean(own):.2f}"])
    print_table(
        "A default job, post to end, by the clock",
        ["Table", "Rows", "The job, s", "One CatBoost fit, s", "Ratio"],
        rows,
    )


def by_interface(folder, options):
    """From the file, so each includes reading it, and the command includes its own start."""
    rows, tables = [], find_tables(options.data)
    paths = [path for _, path in tables.values()]
    with wagwalsh(folder) as ours:
        ours.train(ours.upload(LABELLED), "wagged_slp")  # Waits out the warm-up.
        train(paths[0], TARGET)
        for path in (paths[len(paths) // 4], paths[3 * len(paths) // 4]):
            jobs = [
                lambda path=path: ours.train(ours.upload_file(path)["id"], "auto", target=TARGET),
                partial(ours.command, "train", path, "--target", TARGET),
                partial(train, path, TARGET, n_jobs=-1),
                _catboost_fit(path),
            ]
            *own, peer = np.median(alternate(jobs, 3), axis=0)
            cells = [f"{seconds:.2f} s ({seconds / peer:.2f}x)" for seconds in own]
            rows.append([path.stem, f"{len(read_frame(path)[1]):,}", *cells, f"{peer:.2f} s"])
    print_table(
        "A file to a model, by the clock (medians of 3 alternating runs)",
        ["Table", "Rows", "HTTP", "Command line", "Library", "One CatBoost fit"],
        rows,
    )


def growing_rows(folder, _options):
    values, labels = synthetic_table(max(GROWING_ROWS) + TEST_ROWS)
    frame = pl.DataFrame(values.round(3))
    test, truth = frame.tail(TEST_ROWS), labels[-TEST_ROWS:]
    rows = []
    with wagwalsh(folder) as ours:
        for n_rows in GROWING_ROWS:
            dataset_id = ours.upload(frame.head(n_rows).with_columns(target=labels[:n_rows]))
            model_id, seconds, megabytes = _watched_job(ours, dataset_id)
            (folder / "model").write_bytes(ours.client.get(f"/v1/models/{model_id}/file").content)
            peer = make_peer("lightgbm").fit(frame.head(n_rows).to_numpy(), labels[:n_rows])
            losses = (
                log_loss(truth, load(folder / "model").predict_proba(test)),
                log_loss(truth, peer.booster_.predict(test.to_numpy())),
            )
            cells = [f"{seconds:.1f}", f"{1e6 * seconds / n_rows:.0f}", f"{megabytes:,.0f}"]
            rows.append([f"{n_rows:,}", *cells, *(f"{loss:.4f}" for loss in losses)])
    print_table(
        "A default job as rows grow",
        ["Rows", "Seconds", "us a row", "Peak MB of its process", "Log loss", "LightGBM's"],
        rows,
    )


def _catboost_fit(path):
    """On all cores, with the table read and its blanks filled before the clock starts."""
    frame, labels = read_frame(path)
    texts = list(frame.select_dtypes(exclude="number"))
    frame = frame.fillna(dict.fromkeys(texts, "")).astype(dict.fromkeys(texts, str))
    peer = partial(make_peer, "catboost", n_threads=-1)
    return lambda: peer().fit(frame, labels, cat_features=texts)


def _watched_job(ours, dataset_id):
    """The model's id, seconds by the clock, and the peak resident MB of the job's process."""
    ours.server.wait_until_quiet(patience=600)
    worker, peak, started = ours.server.worker(), 0, time.perf_counter()
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(ours.train, dataset_id, "auto")
        while wait([job], timeout=0.05).not_done:
            with suppress(psutil.NoSuchProcess):
                peak = max([peak, *(child.memory_info().rss for child in worker.children())])
    return job.result(), time.perf_counter() - started, peak / 1e6
