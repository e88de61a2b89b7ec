"""The public surface, and the size of folders. `make lint` checks the direction of imports."""

import re
from collections import Counter

import wagwalsh
from tests.environments import ROOT
from wagwalsh import errors

EVERYDAY = {
    *("read_table", "ReadOptions", "ReadLimits", "Table"),
    *("train", "TrainingSpec", "TrainingResult", "decide", "trade_off", "retrain"),
    *("load", "Model", "score_table", "compare_models", "to_onnx"),
    *("connect", "Client"),
    *("WaggedPerceptronClassifier", "WalshEnsembleClassifier", "TableEncoder"),
}
MAX_MODULES = 20


def test_everyday_work_and_every_error_take_one_import():
    error_names = {name for name, kind in vars(errors).items() if isinstance(kind, type)}
    assert set(wagwalsh.__all__) == EVERYDAY | error_names
    assert [getattr(wagwalsh, name).__name__ for name in wagwalsh.__all__] == wagwalsh.__all__


def test_the_modules_that_released_docs_import_define_what_they_show():
    shown = {
        "errors": ["TableError", "RowError"],
        "model.views": ["walsh_view", "weights_view"],
        "tables.file_scoring": ["score_table"],
        "tables.options": ["ReadOptions"],
        "walsh.bias_variance": ["bias_variance"],
        "walsh.comparison": ["compare_votes"],
        "walsh.results": ["SweepGrid"],
        "walsh.sweep": ["sweep"],
        "walsh.transform": ["unspecified_patterns", "walsh_transform"],
    }
    for module, names in shown.items():
        source = ROOT.joinpath("core/wagwalsh", *module.split(".")).with_suffix(".py").read_text()
        assert set(names) <= set(re.findall(r"^(?:def|class) (\w+)", source, re.MULTILINE))


def test_no_folder_has_too_many_modules():
    files = [*ROOT.glob("core/**/*.py"), *ROOT.glob("service/**/*.py")]
    folder, n_modules = Counter(file.parent for file in files).most_common(1)[0]
    assert n_modules <= MAX_MODULES, folder
