import re
import shlex

import pytest

from tests.pages import DOCS, code_block


@pytest.mark.integration
def test_first_example_runs(cli):
    for line in code_block("cli.md", "wagwalsh datasets sample").splitlines():
        cli(*shlex.split(line)[1:])

    assert len((cli.folder / "scored.csv").read_text().splitlines()) == 179


@pytest.mark.parametrize("command", ["train", "predict", "compare"])
def test_page_names_every_option(offline, command):
    def flags(text):
        return set(re.findall(r"--[a-z-]+", text))

    page = flags((DOCS / "cli.md").read_text(encoding="utf-8"))

    assert flags(offline(command, "--help").stdout) - page <= {"--wait", "--output"}
