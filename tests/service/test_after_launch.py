"""docs/after-launch.md, as typed: each command runs, and prints what the page says."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.pages import DOCS
from tests.service.harness import environment


def shape(text):
    """Figures differ a little by CPU, and tables are padded."""
    return re.sub(r"\s+", " ", re.sub(r"\d[\d.,]*", "0", text))


@pytest.mark.integration
def test_the_three_months(start_server, database, tmp_path):
    server = start_server(**database)
    subprocess.run([sys.executable, DOCS / "examples/churn_months.py"], cwd=tmp_path, check=True)
    env = environment({"url": server.url})
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    page = (DOCS / "after-launch.md").read_text(encoding="utf-8")
    printed, warned = "", []
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if kind == "text":
            assert [line for line in block.splitlines() if shape(line) not in shape(printed)] == []
            continue
        command = ["bash", "-eo", "pipefail", "-c", block]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        printed = done.stdout + done.stderr
        if "drifted" in printed or "did worse" in printed:
            warned.append(re.search(r"\S+\.csv", block)[0])

    assert warned == ["march.csv", "march-labels.csv"]
    assert "reason_1" in (tmp_path / "february-scored.csv").read_text()
    champion = server.client.get("/v1/models/churn").json()
    assert (champion["provenance"]["n_rows"], champion["decision"]["threshold"]) == (4000, 0.25)
