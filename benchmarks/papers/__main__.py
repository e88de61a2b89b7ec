"""Reproduce the tables and figures of both papers: python -m benchmarks.papers DATA_FOLDER

Measurements are saved as they are made, so a stopped run goes on where it was.
Remove the output folder to measure afresh.
"""

import argparse
from pathlib import Path

from benchmarks.papers import (
    bagging_vs_wagging,
    bayes_rates,
    capacity_and_strength,
    long_runs,
    other_learners,
    proposals,
    published,
)
from benchmarks.papers.study import Study
from wagwalsh.common.threads import single_threaded_blas

RESULTS = Path("benchmarks/results/papers")
PARTS = {
    "bagging": (bagging_vs_wagging.report, published.TABLE_3),
    "learners": (other_learners.report, published.TABLE_3),
    "long-runs": (long_runs.report, published.TABLE_3),
    "proposals": (proposals.report, published.TABLE_3),
    "bayes": (bayes_rates.report, published.TABLE_2),
    "votes": (capacity_and_strength.report, published.TABLE_2),
}
# name: (in full, with --quick, least, what it counts)
SIZES = {
    "n_folds": (10, 3, 2, "folds of the wagging experiments"),
    "n_members": (100, 16, 1, "perceptrons in Table 3"),
    "max_epochs": (10_000, 100, 1, "epochs in Table 3"),
    "long_epochs": (100_000, 1000, 1, "epochs of a long run"),
    "proposal_members": (24, 8, 1, "perceptrons of each proposal"),
    "proposal_epochs": (300, 20, 1, "epochs of each proposal"),
    "n_networks": (200, 20, 2, "networks in a Walsh ensemble"),
    "repeats": (20, 1, 1, "20/80 splits of the Walsh protocol"),
    "bayes_repeats": (100, 5, 1, "90/10 splits of the Bayes estimate"),
}


def parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    tables = sorted({*published.TABLE_3, *published.TABLE_2})
    parser.add_argument("data_folder", type=Path, help="holds NAME.csv for each table")
    parser.add_argument("--out", type=Path, default=RESULTS, help=f"output folder ({RESULTS})")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--tables", nargs="+", choices=tables, default=tables, metavar="NAME")
    parser.add_argument("--n-jobs", type=int, default=-1, help="threads; -1 is all cores")
    parser.add_argument("--quick", action="store_true", help="small sizes, for a first look")
    for name, (full, _, _, meaning) in SIZES.items():
        parser.add_argument(_flag(name), type=int, metavar="N", help=f"{meaning} ({full:,})")
    options = parser.parse_args(arguments)

    sizes = {}
    for name, (full, quick, least, _) in SIZES.items():
        given = getattr(options, name)
        sizes[name] = given if given is not None else quick if options.quick else full
        if sizes[name] < least:
            parser.error(f"{_flag(name)} must be at least {least}")
    folder = options.data_folder
    if (folder / "papers").is_dir():
        folder /= "papers"
    study = Study(folder, options.out, options.tables, n_jobs=options.n_jobs, **sizes)
    parts = [part for part in options.parts if study.tables(PARTS[part][1])]
    if not parts:
        parser.error("none of these parts uses any of these tables")
    needed = {f"{name}.csv" for part in parts for name in study.tables(PARTS[part][1])}
    if missing := sorted(name for name in needed if not (folder / name).is_file()):
        parser.error(f"{folder} lacks {', '.join(missing)}; choose others with --tables")
    return study, parts


def _flag(name):
    return f"--{name.replace('_', '-')}"


def main(arguments=None):
    study, parts = parse(arguments)
    for part in parts:
        with single_threaded_blas():
            text = "\n\n".join(PARTS[part][0](study)) + "\n"
        (study.out / f"{part}.md").write_text(text, encoding="utf-8")
        print(text, flush=True)


if __name__ == "__main__":
    main()
