"""The README and the manual, as typed: each example runs, and prints what its page says."""

import re
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.environments import ROOT, pinned_environment
from tests.pages import DOCS, Reader, code_block, code_blocks, is_left_out, read
from tests.service.cli.terminal import Cli
from tests.service.harness import Server
from wagwalsh.model.algorithms import ALGORITHMS
from wagwalsh.tables.options import ReadOptions
from wagwalsh.training.spec import TrainingSpec

PAGES = [*ROOT.glob("*.md"), *DOCS.rglob("*.md")]


@pytest.fixture(scope="module")
def own_server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("manual") / "data")) as running:
        yield running.start()


@pytest.fixture
def reader(own_server, tmp_path):
    """Pages use the same aliases, so each starts with none."""
    for alias in own_server.client.get("/v1/aliases").json()["items"]:
        own_server.client.delete(f"/v1/aliases/{alias['name']}")
    return Reader(own_server, tmp_path)


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(encoding="utf-8"), flags=re.DOTALL)


def flags(text):
    return set(re.findall(r"--[a-z-]+", text))


def anchors(path):
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(path):
    """The file and the anchor of each relative link."""
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(path)):
        file, _, anchor = target.partition("#")
        yield (path.parent / file).resolve() if file else path, anchor


def test_links_and_anchors_resolve():
    broken = [
        (page.name, file.name, anchor)
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(DOCS.rglob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


def test_every_option_and_parameter_is_documented():
    pages = {ReadOptions: "reference/tables.md", TrainingSpec: "reference/training.md"}
    pages |= {parts.params: "reference/training.md" for parts in ALGORITHMS.values()}
    for options, page in pages.items():
        assert [name for name in options.model_fields if f"`{name}`" not in read(page)] == []


@pytest.mark.parametrize("command", ["train", "predict", "compare"])
def test_every_flag_is_documented(command, tmp_path):
    options = [*ReadOptions.model_fields, *TrainingSpec.model_fields]
    documented = flags(read("reference/cli.md")) | {f"--{o.replace('_', '-')}" for o in options}

    offered = flags(Cli("http://127.0.0.1", tmp_path)(command, "--help").stdout)
    assert offered - documented <= {"--wait", "--output"}


def test_serve_has_every_flag_that_the_manual_gives_it(tmp_path):
    manual = "".join(map(read, PAGES))
    shown = flags(" ".join(re.findall(r"wagwalsh serve( --[^`#\n]*)", manual)))

    assert "--processes" in shown
    assert shown <= flags(Cli("http://127.0.0.1", tmp_path)("serve", "--help").stdout)


def test_no_example_is_passed_over():
    """A page with examples needs a test here that follows it, and a block a known language."""
    followed = re.findall(r'follow\("(.+?)"', Path(__file__).read_text(encoding="utf-8"))
    blocks = [(page, *block) for page in PAGES for block in code_blocks(page)]
    assert 2 * len(blocks) == sum(read(page).count("```") for page in PAGES)
    assert {kind for _, kind, _ in blocks} <= {"sh", "python", "text", "json", "yaml", "sql"}

    others = [
        (page.name, block.split()[0])
        for page, kind, block in blocks
        if kind in ("sh", "python")
        and not is_left_out(block)
        and page not in {(DOCS / name).resolve() for name in followed}
    ]
    # The last test runs these two.
    assert others == [("deploy.md", "new_secret()"), ("deploy.md", "curl")]


def test_the_readme_ends_in_a_prediction(reader):
    reader.follow("../README.md")

    assert reader.names["model"].info.metrics.auc > 0.7
    header, *rows = (reader.folder / "scored.csv").read_text().splitlines()
    assert "prediction" in header.split(",")
    assert len(rows) == 200


def test_the_python_reference(reader):
    reader.follow("reference/python.md")

    assert reader.names["info"].metrics.accuracy > 0.9


def test_the_tables_reference(reader):
    reader.follow("reference/tables.md")

    assert [column.kind for column in reader.names["table"].profile.columns][-1] == "date"


@pytest.mark.integration
def test_the_quickstart_gives_one_model_by_every_way_in(reader):
    reader.follow("quickstart.md")
    reader.follow("reference/model-file.md")

    served = reader.server.client.get("/v1/models/churn").json()
    assert served["metrics"]["log_loss"] == pytest.approx(
        reader.names["header"]["info"]["metrics"]["log_loss"]
    )


@pytest.mark.integration
def test_training_well(reader):
    reader.follow("guides/train.md")

    served = reader.server.client.get("/v1/models/loans").json()
    assert served["features"] == reader.names["decided"].model.info.features
    assert "collection_fee" not in served["features"]


@pytest.mark.integration
def test_serving(reader):
    reader.follow("guides/serve.md")

    assert "contract = monthly" in (reader.folder / "scored.csv").read_text()
    with reader.names["client"] as client:
        served = client.predict_frame("churn", reader.names["new"])
    assert reader.names["probabilities"][:, 1] == pytest.approx(served["probability_yes"], abs=1e-4)


@pytest.mark.integration
def test_watching_and_replacing(start_server, database, tmp_path):
    reader = Reader(start_server(**database), tmp_path)
    reader.follow("guides/watch-and-replace.md")

    warned = [
        re.search(r"\S+\.csv", block)[0]
        for block, printed in reader.printed.items()
        if "drifted" in printed or "did worse" in printed
    ]
    assert warned == ["march.csv", "march-labels.csv"]
    assert "reason_1" in (tmp_path / "february-scored.csv").read_text()
    champion = reader.server.client.get("/v1/models/churn").json()
    assert (champion["provenance"]["n_rows"], champion["decision"]["threshold"]) == (4000, 0.25)


@pytest.mark.integration
def test_the_papers_on_one_table(reader):
    reader.follow("guides/papers.md")

    assert "weighted=Decomposition" in "".join(reader.printed.values())


@pytest.mark.integration
def test_the_command_line_reference(reader):
    reader.follow("reference/cli.md")

    assert len((reader.folder / "scored.csv").read_text().splitlines()) == 179


@pytest.mark.integration
def test_the_http_reference(reader):
    # These clients pin other versions than ours.
    others = {"import numpy": "[b'setosa' b'virginica']", "import asyncio": "['setosa']"}
    reader.follow("reference/http.md", skip=tuple(others))

    assert len((reader.folder / "scored.csv").read_text().splitlines()) == 151
    assert reader.server.client.get("/v1/aliases/iris/history").json()["total"] == 3
    python = pinned_environment("inference-clients") / "python"
    for start, labels in others.items():
        program = reader.addressed(code_block("reference/http.md", start))
        assert labels in subprocess.check_output([python, "-c", program], text=True)


@pytest.mark.integration
def test_the_keys_of_the_deployment_guide(start_server, tmp_path):
    """Its containers and manifests are tested in tests/deploy, and its backups in storage/."""
    page, server = "guides/deploy.md", start_server(worker=False)
    reader = Reader(server, tmp_path)
    keys = reader.shell(code_block(page, "new_secret") + "echo $WAGWALSH_{API,PREDICT}_KEY").split()
    server.restart(**dict(zip(("api_key", "predict_key"), keys, strict=True)))

    assert server.client.get("/v1/models").status_code == 401
    assert '"items":[]' in reader.shell(reader.addressed(code_block(page, "curl")))
