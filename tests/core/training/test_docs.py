import re
from pathlib import Path

from wagwalsh.model.algorithms import ALGORITHMS
from wagwalsh.training.spec import TrainingSpec

DOCS = Path(__file__).parents[3] / "docs"


def test_the_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (DOCS / "library.md").read_text() + (DOCS / "model-file.md").read_text()
    names = {}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
    assert names["info"].metrics.accuracy > 0.9
    assert names["header"]["info"]["classes"] == sorted(set(names["labels"]))


def test_every_option_and_parameter_is_documented():
    pages = {TrainingSpec: "training.md"} | {
        parts.params: "library.md" for parts in ALGORITHMS.values()
    }
    for options, page in pages.items():
        text = (DOCS / page).read_text()
        assert [name for name in options.model_fields if f"`{name}`" not in text] == []
