"""Figs. 3 and 4 of Windeatt and Zor: the five votes, S2M, S2W, bias and variance."""

import numpy as np
from matplotlib import colormaps
from scipy import stats
from sklearn.model_selection import train_test_split

from benchmarks.papers import bayes_rates, published
from benchmarks.papers.plots import figure
from benchmarks.papers.study import markdown, mean_of
from wagwalsh import WalshEnsembleClassifier
from wagwalsh.walsh.bias_variance import decompose
from wagwalsh.walsh.results import WEIGHTINGS, SweepGrid

NODES, EPOCHS = SweepGrid().n_hidden, SweepGrid().epochs
ERRORS = ("base", *WEIGHTINGS)
# The cell of the paper's main claim: 64 nodes and one epoch.
HEADLINE = NODES.index(64), EPOCHS.index(1)


def walsh_votes(study, name, repeat, members, bayes_splits):
    """Each measure as a (nodes, epochs) grid, from one random 20/80 split."""
    data = study.data(name)
    bayes_right = np.array(
        study.saved(bayes_rates.bayes_rate, name, 0, splits=bayes_splits)["right"]
    )
    train, test = train_test_split(np.arange(len(data.labels)), train_size=0.2, random_state=repeat)
    cells = []
    for n_hidden in NODES:
        ensemble = WalshEnsembleClassifier.from_paper(
            n_members=members,
            n_hidden=n_hidden,
            categorical_features=data.categorical,
            random_state=repeat,
            n_jobs=study.n_jobs,
        )
        for stage in ensemble.staged_fit(*data.rows(train), EPOCHS):
            values, labels = data.rows(test)
            marks = stage.poll(values).marks(labels)
            cells.append(_cell(stage, marks, bayes_right[test]))
    return {key: np.reshape([cell[key] for cell in cells], (len(NODES), -1)) for key in cells[0]}


def _cell(fitted, marks, bayes_right):
    majority, weighted = (decompose([(marks, bayes_right)], vote) for vote in ("maj", "w1p"))
    spectrum = fitted.spectrum_
    shares = {
        **marks.errors().model_dump(),
        "bias": majority.bias,
        "bias_w": weighted.bias,
        "variance": majority.variance,
        "variance_w": weighted.variance,
        "zero_weights": np.mean(spectrum.counts.product_weights() == 0),
    }
    percent = {key: 100 * share for key, share in shares.items()}
    return {**percent, "s2m": spectrum.s2m, "s2w": spectrum.s2w}


def report(study):
    names = study.tables(published.TABLE_2)
    bayes = 100 * np.mean([each["error"] for each in bayes_rates.measure(study, names).values()])
    results = study.measure(
        walsh_votes,
        names,
        study.repeats,
        members=study.n_networks,
        bayes_splits=study.bayes_repeats,
    )
    runs = [run for repeats in results.values() for run in repeats]
    means = {key: mean_of(runs, key) for key in runs[0]}
    by_table = [
        [name, *(mean_of(repeats, key)[HEADLINE] for key in ERRORS)]
        for name, repeats in [*results.items(), ("**mean**", runs)]
    ]
    titles = ["Base", *(weighting.upper() for weighting in WEIGHTINGS)]
    return [
        "## Figs. 3 and 4: capacity against training strength",
        f"{study.n_networks} members and {study.repeats} random 20/80 splits of each table. "
        "Test error in percent at 64 nodes and one epoch:",
        markdown(["Table", *titles], by_table),
        markdown(["Claim", "Ours", "Paper"], _claims(means, results, bayes)),
        _figure_3(study, means),
        _figure_4(study, means),
        "Means over the tables, for every cell:",
        markdown(["Nodes", "Epochs", *means], _all_cells(means)),
    ]


def _claims(means, results, bayes):
    gain = means["maj"] - means["w1p"]
    gain_by_repeat = [
        (mean_of(tables, "maj") - mean_of(tables, "w1p"))[HEADLINE]
        for tables in zip(*results.values(), strict=True)
    ]
    headline_gain = f"{gain[HEADLINE]:.2f}"
    if len(gain_by_repeat) > 1:
        headline_gain += f" ± {stats.sem(gain_by_repeat):.2f}"
    best_vote = min(WEIGHTINGS, key=lambda weighting: means[weighting][HEADLINE])
    wide, narrow = NODES.index(64), NODES.index(4)
    best_maj = means["maj"].mean(axis=0).argmin()
    best_w1p = means["w1p"][wide].argmin()

    def change(before, after):
        return f"{means[before][HEADLINE]:.3g} to {means[after][HEADLINE]:.3g}"

    return [
        ["W1P's gain on MAJ (64 nodes, 1 epoch)", headline_gain, 13],
        ["The best vote there", best_vote.upper(), "W1P"],
        ["W1P's error above the Bayes estimate there", means["w1p"][HEADLINE] - bayes, "under 1"],
        ["S2M to S2W there", change("s2m", "s2w"), "less added error"],
        ["Bias there, MAJ to W1P", change("bias", "bias_w"), "falls"],
        ["Variance there, MAJ to W1P", change("variance", "variance_w"), "rises"],
        ["Epochs at which W1P is best (64 nodes)", EPOCHS[best_w1p], 1],
        ["Epochs at which MAJ is best (mean over nodes)", EPOCHS[best_maj], "3 to 4"],
        ["W1P's gain at those epochs, 64 nodes", gain[wide, best_maj], "0.3"],
        ["W1P's gain at those epochs, 4 nodes", gain[narrow, best_maj], 1],
    ]


def _all_cells(means):
    for cell in np.ndindex(len(NODES), len(EPOCHS)):
        figures = [f"{grid[cell]:.{3 if key[:2] == 's2' else 2}f}" for key, grid in means.items()]
        yield [NODES[cell[0]], EPOCHS[cell[1]], *figures]


def _figure_3(study, means):
    panels = {"Base classifier's error (%)": means["base"], "MAJ error (%)": means["maj"]}
    for weighting in WEIGHTINGS[1:]:
        panels[f"{weighting.upper()} less MAJ (points)"] = means[weighting] - means["maj"]
    _draw(study.out / "walsh-votes.png", panels, one_scale=[(2, 3, 4, 5)])
    return "![Test errors by nodes and epochs](walsh-votes.png)"


def _figure_4(study, means):
    titles = {
        "s2m": "S2M",
        "s2w": "S2W",
        "bias": "Bias of MAJ (points)",
        "bias_w": "Bias of W1P (points)",
        "variance": "Variance of MAJ (points)",
        "variance_w": "Variance of W1P (points)",
    }
    panels = {title: means[key] for key, title in titles.items()}
    _draw(study.out / "walsh-measures.png", panels, one_scale=[(0, 1), (2, 3), (4, 5)])
    return "![Coefficients, bias and variance by nodes and epochs](walsh-measures.png)"


def _draw(path, panels, one_scale):
    colours = colormaps["viridis"](np.linspace(0.9, 0, len(NODES)))
    with figure(path, 3, 2, sharex=True) as plots:
        for first, *others in one_scale:
            for other in others:
                plots[other].sharey(plots[first])
        for letter, plot, (title, grid) in zip("abcdef", plots, panels.items(), strict=True):
            for n_hidden, row, colour in zip(NODES, grid, colours, strict=True):
                plot.plot(EPOCHS, row, marker="o", markersize=4, color=colour, label=n_hidden)
            plot.set(title=f"({letter}) {title}", xticks=EPOCHS)
        for plot in plots[-2:]:
            plot.set(xlabel="Epochs")
        plots[1].legend(title="Hidden nodes", ncols=2)
