"""The reproduction command, on small made-up tables under the papers' names."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_classification

from benchmarks.papers.__main__ import main
from benchmarks.papers.confidence import t_confidence, wilcoxon_confidence

SIZES = "--quick --n-jobs 1 --n-folds 2 --long-epochs 150 --n-networks 4 --bayes-repeats 2"


@pytest.fixture
def data(tmp_path):
    for seed, name in enumerate(["bc", "sonar", "ion"]):
        values, labels = make_classification(80, 4, flip_y=0.2, random_state=seed)
        frame = pd.DataFrame(values).assign(colour=np.resize(["red", "blue", None], 80))
        frame["class"] = np.where(labels, "yes", "no")
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    return tmp_path


def reproduce(data, options):
    main([str(data), "--out", str(data / "out"), *SIZES.split(), *options.split()])


@pytest.mark.integration
def test_every_table_and_figure_is_written(data, capsys):
    reproduce(data, "--tables bc sonar ion")
    printed = capsys.readouterr().out
    for heading in ["Table 3", "Table 4", "Figs. 1 and 2", "Proposals", "Table 2", "Figs. 3 and 4"]:
        assert f"## {heading}" in printed
    assert "nan" not in printed
    pages = list((data / "out").glob("*.md"))
    assert len(pages) == 6
    assert all(page.read_text() in printed for page in pages)
    plots = list((data / "out").glob("*.png"))
    assert len(plots) == 4
    assert all(f"({plot.name})" in printed for plot in plots)


def test_a_stopped_run_measures_only_what_is_missing(data, capsys):
    reproduce(data, "--parts bagging --tables bc")
    whole = capsys.readouterr().out
    kept, lost = sorted((data / "out").rglob("*.json"))
    written = kept.stat().st_mtime_ns
    lost.unlink()

    reproduce(data, "--parts bagging --tables bc")
    assert capsys.readouterr().out == whole
    assert kept.stat().st_mtime_ns == written

    reproduce(data, "--parts bagging --tables bc --n-members 3")
    assert len(list((data / "out").rglob("*.json"))) == 4


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--tables bc tic", "lacks tic.csv"),
        ("--tables bc --parts votes", "none of these parts"),
        ("--n-folds 1", "--n-folds must be at least 2"),
    ],
)
def test_what_cannot_run_is_refused_before_any_work(data, capsys, options, cause):
    with pytest.raises(SystemExit):
        reproduce(data, options)
    assert cause in capsys.readouterr().err
    assert not (data / "out").exists()


def test_confidences_are_one_sided_and_signed_as_in_the_paper():
    ahead, behind = [80, 84, 79, 90, 85], [78, 85, 75, 87, 80]
    expected = 1 - stats.ttest_rel(ahead, behind, alternative="greater").pvalue
    assert t_confidence(ahead, behind) == pytest.approx(expected)
    assert t_confidence(behind, ahead) == pytest.approx(-expected)
    # Of the 32 ways to sign five ranks, two are as favourable: no loss, or only the smallest.
    assert wilcoxon_confidence(ahead, behind) == pytest.approx(1 - 2 / 32)
    assert t_confidence(ahead, ahead) == wilcoxon_confidence(ahead, ahead) == 0.5
