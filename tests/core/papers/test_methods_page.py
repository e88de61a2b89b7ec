import json
import re
from pathlib import Path

from wagwalsh.training.spec import TrainingSpec

PAGE = Path(__file__).resolve().parents[3] / "docs" / "methods.md"


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)


def test_the_python_examples_run(capsys):
    exec("\n".join(examples("python")), {})
    assert "weighted=Decomposition" in capsys.readouterr().out


def test_the_job_example_is_a_valid_spec():
    [body] = map(json.loads, examples("json"))
    del body["dataset_id"]
    assert TrainingSpec.model_validate(body).sweep.n_hidden == [4, 64]
