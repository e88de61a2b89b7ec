"""Timing work beside its peer."""

import time

import numpy as np


def alternate(jobs, repeats, clock=time.perf_counter):
    """Seconds (repeats, jobs). Jobs take turns, so that a busy spell slows them alike."""
    seconds = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(seconds.shape):
        start = clock()
        jobs[index]()
        seconds[repeat, index] = clock() - start
    return seconds


def beside(ours, peer, repeats, clock=time.perf_counter):
    """Medians of our seconds, of the peer's, and of each round's ratio of the two."""
    seconds = alternate([ours, peer], repeats, clock)
    return *np.median(seconds, axis=0).tolist(), float(np.median(seconds[:, 0] / seconds[:, 1]))


def geometric_mean(values):
    return float(np.exp(np.log(values).mean()))
