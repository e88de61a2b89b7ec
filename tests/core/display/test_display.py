"""How models and results show themselves at a prompt and in a notebook."""

import re
import subprocess
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import polars as pl
import pytest

import wagwalsh
from tests.core.model.trained import each_kind, trained
from tests.core.training.samples import customers
from tests.environments import ROOT
from wagwalsh.common.messages import percent
from wagwalsh.replies.models import ModelDetail

HELD_OUT_PLOTS = {"ROC", "Calibration", "Confusion matrix", "Column importance"}
# Jupyter keeps all of these in a notebook that is not trusted.
KEPT_TAGS = {
    *("div", "span", "code", "img", "details", "summary"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}


class Page(HTMLParser):
    """What a notebook is given: its tags, its runs of text, and each plot's labels and legend."""

    def __init__(self, shown):
        super().__init__()
        self.tags, self.runs, self.plots, self.legends = set(), [], {}, {}
        self.html = shown._repr_html_()
        self.feed(self.html)
        self.text = "".join(self.runs)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            image = dict(attributes)
            svg = b64decode(image["src"].removeprefix("data:image/svg+xml;base64,"), validate=True)
            drawing = ElementTree.fromstring(svg)
            self.plots[image["alt"]] = [label.text for label in drawing.findall(".//{*}text")]
            for legend in drawing.findall(".//*[@id='legend_1']"):
                names = [label.text.split()[-1] for label in legend.findall(".//{*}text")]
                styles = "".join(line.get("style") for line in legend.findall(".//{*}path"))
                self.legends[image["alt"]] = names, re.findall("stroke: (#[0-9a-f]+)", styles)

    def handle_data(self, data):
        self.runs.append(data)


def wagged(columns, target="y", **options):
    spec = {"algorithm": "wagged_slp", "cv_folds": 2, "params": {"n_members": 2}} | options
    return wagwalsh.train(pl.DataFrame(columns), {"target": target, **spec})


@each_kind
def test_a_notebook_gets_the_verdict_and_the_plots(algorithm, n_classes):
    model = trained(algorithm, n_classes)
    metrics, page = model.info.metrics, Page(model)

    gain = 100 * (metrics.accuracy - metrics.baseline_accuracy)
    assert f"{metrics.accuracy:.1%} of 400 held-out rows, which is {gain:.1f} points" in page.text
    assert page.tags <= KEPT_TAGS
    counts = [str(count) for row in metrics.confusion_matrix for count in row]
    assert page.plots["Confusion matrix"][-len(counts) :] == counts
    assert set(page.plots["Column importance"]) >= set(model.info.features)
    effects = {title.partition(":")[0] for title in page.plots.keys() - HELD_OUT_PLOTS}
    assert effects == (set(model.info.features) if algorithm == "wagged_slp" else set())


@pytest.mark.parametrize("n_classes", [3, 6])
def test_a_class_has_one_colour_in_every_plot(n_classes):
    rng, labels = np.random.default_rng(0), np.arange(300) % n_classes
    columns = {
        f"x{k}": (k + 1) * (labels == n_classes - 1 - k) + rng.normal(size=300) for k in (0, 1)
    }
    legends = Page(wagged(columns | {"y": labels})).legends

    assert legends.keys() == {"ROC", "x0", "x1"}
    pairs = {pair for legend in legends.values() for pair in zip(*legend, strict=True)}
    assert len(pairs) == len({colour for _, colour in pairs}) == n_classes


def test_a_prompt_gets_one_short_summary_with_the_worst_warning_first():
    labels = np.arange(200) % 2
    result = wagged({f"same {j}": ["a"] * 200 for j in range(8)} | {"leak": labels, "y": labels})

    summary = repr(result)
    assert summary == str(result) == repr(result.model) == str(result.model.info)
    assert len(summary.splitlines()) < 25
    assert "Warnings\n- Column 'leak' alone gives 'y'" in summary
    assert summary.endswith("Not shown: the other 4 warnings.")
    page = Page(result)
    assert page.text.index("'leak' alone") < page.text.index("Standard error")
    assert "'same 7' is left out" in page.text


def test_a_servers_model_is_shown_by_its_id_from_its_report_alone():
    stored = {"id": "mdl_1", "aliases": ["churn"]}
    model = ModelDetail.model_construct(**dict(trained().info), **stored)

    assert str(model).startswith("Model mdl_1 (churn)\n")
    assert Page(model).plots.keys() == HELD_OUT_PLOTS


def test_a_model_no_better_than_its_baseline_says_so():
    noise = np.random.default_rng(0).normal(size=200)
    result = wagged({"x": noise, "y": np.arange(200) % 10 == 0}, positive_class="true", threshold=0)

    assert "10.0% of 200 held-out rows, which is no better than" in str(result)
    assert "give up accuracy on purpose" in str(result)


def test_names_stay_text():
    labels = np.arange(120) % 3
    classes = np.array(["<script>", "$\\frac{$", "_顧客\x1b"])[labels]
    x = labels + np.random.default_rng(0).normal(size=120)
    result = wagged({'"><b>$x$\u202e': x, "$$y$$": classes}, "$$y$$")

    page, spelled = Page(result), {"<script>", "$\\frac{$", "_顧客\\x1b"}
    assert page.tags <= KEPT_TAGS
    assert all(name in page.text for name in spelled)
    assert spelled <= set(page.plots["Confusion matrix"]) & set(page.plots['"><b>$x$\\u202e'])
    # MathJax looks for both of its delimiters in one run of text.
    assert {run for run in page.runs if "$" in run or "\\" in run} == {"$", "\\"}
    assert not {"\x1b", "\u202e"} & set(page.html + str(result))


def test_an_effect_is_drawn_up_to_the_last_date_there_is():
    labels = np.arange(100) % 2
    page = Page(wagged({"ends": np.array(["2020-01-01", "9999-12-31"])[labels], "y": labels}))

    assert {"2020-01-01", "9999-12-31"} <= set(page.plots["ends"])


def test_a_text_is_shown_by_its_heaviest_words():
    labels = np.arange(300) % 2
    notes = [f"order {j} was {('awful', 'great')[j % 2]} in the end" for j in range(270)]
    page = Page(wagged({"note": [*notes, *[None] * 30], "y": labels}))

    words = page.plots["note: words"][-10:]
    assert "great" in words[0]
    assert "awful" in words[-1]


def test_many_classes_and_columns_give_a_small_report_that_says_what_it_leaves_out():
    labels, rng = np.arange(800) % 100, np.random.default_rng(0)
    columns = {f"x{j}": labels + rng.normal(size=800) for j in range(20)}
    page = Page(wagged(columns | {"y": [f"c{label}" for label in labels]}))

    assert len(page.html) < 400_000
    for words in "the other 70 classes", "first 10 of 20", "Most often mistaken: c":
        assert words in page.text


def test_released_models_have_a_report():
    models = map(wagwalsh.load, sorted(ROOT.glob("tests/released/v1/**/*.safetensors")))
    one_of_each = {(model.info.algorithm, len(model.info.classes) > 2): model for model in models}

    assert len(one_of_each) > 1
    for (algorithm, _), model in one_of_each.items():
        extra = Page(model).plots.keys() ^ HELD_OUT_PLOTS
        assert bool(extra) == (algorithm == "wagged_slp")


def test_the_users_plot_settings_are_neither_used_nor_changed():
    info = trained().info
    expected = info._repr_html_()

    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert info._repr_html_() == expected
        assert matplotlib.rcParams["font.size"] == 30


def test_threads_draw_as_one_thread_does():
    model, before = trained(), dict(matplotlib.rcParams)
    alone = model.info._repr_html_()

    with ThreadPoolExecutor(3) as pool:
        assert {*pool.map(lambda info: info._repr_html_(), [model.info] * 3)} == {alone}
    assert dict(matplotlib.rcParams) == before


def test_results_after_launch_print_and_show_as_tables(tmp_path):
    model, frame = trained(), customers(200, seed=1)
    frame.write_csv(tmp_path / "new.csv")
    table = wagwalsh.read_table(tmp_path / "new.csv")
    rivals = {"old": model, "new": trained("walsh_mlp")}

    for result, pattern in [
        (model.drift(frame.with_columns(spend=0.0)), r"\nspend +\S+% +\S+ +It is 0 in 100%"),
        (wagwalsh.score_table(model, table, tmp_path), r"^Scored 200 rows.*\nAccuracy +\S+%"),
        (wagwalsh.compare_models(rivals, table), r"Differences from old.*\nnew +[-+]"),
    ]:
        assert re.search(pattern, repr(result), re.DOTALL)
        page = Page(result)
        assert "table" in page.tags
        assert repr(result).splitlines()[0] in page.text


def test_a_segment_of_one_row_claims_no_certainty(tmp_path):
    frame = customers(200, seed=1).with_columns(region=pl.Series(["north"] * 199 + ["south"]))

    shown = repr(wagwalsh.score_table(trained(), frame, tmp_path, by="region"))

    assert re.search(r"\nnorth +199 .* ± ", shown)
    assert re.search(r"\nsouth +1 [^±\n]*(\n|$)", shown)


def test_models_that_agree_on_a_few_rows_claim_no_certainty():
    shown = repr(wagwalsh.compare_models({"old": trained(), "new": trained()}, customers(20)))
    assert re.search(r"Differences from old.*\nnew +\+0\.00% [^±\n]*\n", shown, re.DOTALL)


def test_the_command_words_a_report_without_loading_numpy():
    program = "import sys, wagwalsh.display.models, wagwalsh.display.results; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert not {"numpy", "pydantic"} & set(loaded)


@pytest.mark.parametrize(
    ("share", "exact", "rough"),
    [
        (0, "0.0%", "0%"),
        (0.0001, "<0.1%", "<0.1%"),
        (0.016, "1.6%", "1.6%"),
        (0.541, "54.1%", "54%"),
        (0.9999, ">99.9%", ">99.9%"),
        (1 - 1e-12, "100.0%", "100%"),
        (-0.25, "-25.0%", "-25%"),
    ],
)
def test_a_percentage_is_all_or_none_only_if_it_is_so(share, exact, rough):
    assert (percent(share), percent(share, rough=True)) == (exact, rough)
