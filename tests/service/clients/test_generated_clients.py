"""The programs in docs/examples/clients, against a server that has a key."""

import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.environments import ROOT, pinned_environment
from tests.service.harness import Server, environment

pytestmark = pytest.mark.integration

HERE = Path(__file__).parent
EXAMPLES = ROOT / "docs" / "examples" / "clients"
KEY = "a-key-for-generated-clients"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("guarded") / "data", api_key=KEY)) as server:
        yield server.start()


@pytest.fixture
def shell(guarded, tmp_path):
    """Runs commands in a folder with openapi.json and iris.csv, and gives all that they print."""
    shutil.copy(ROOT / "openapi.json", tmp_path)
    (tmp_path / "iris.csv").write_bytes(guarded.client.get("/v1/samples/iris").content)

    def run(commands, tools):
        variables = {
            "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
            "NO_PROXY": "*",
            "REDOCLY_TELEMETRY": "off",
            "npm_config_update_notifier": "false",
        }
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=tmp_path,
            env=environment({"url": guarded.url, "api_key": KEY}, variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, done.stdout
        return done.stdout

    return run


def pinned_node_modules():
    """Install the lock file's packages under .tools/, once."""
    lock, folder = HERE / "typescript" / "package-lock.json", ROOT / ".tools" / "typescript-client"
    installed = folder / "installed.json"
    if not installed.exists() or installed.read_text() != lock.read_text():
        shutil.copytree(lock.parent, folder, dirs_exist_ok=True)
        quietly = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
        subprocess.run(["npm", "ci", *quietly], cwd=folder, check=True)
        shutil.copy(lock, installed)
    return folder / "node_modules"


def check_main_job(printed):
    *results, bad_field, bad_column = printed.splitlines()[-5:]
    assert results == ["150 rows", "succeeded", "setosa"]
    assert bad_field.replace("'", "").startswith("422 [cv_folds] ")
    assert bad_column.startswith("422 [] ")
    assert "'species'" in bad_column


def test_python_client(shell, tmp_path):
    tools = pinned_environment("python-client")
    shutil.copy(EXAMPLES / "with_openapi_python_client.py", tmp_path / "main.py")
    shutil.copy(HERE / "every_call.py", tmp_path)

    generated = shell(
        "openapi-python-client generate --path openapi.json --meta none "
        "--output-path wagwalsh_client --fail-on-warning",
        tools,
    )

    assert generated == "Generating wagwalsh_client\n"
    check_main_job(shell("python main.py", tools))
    assert shell("python every_call.py", tools) == "Not called: []\n"


def test_typescript_client(shell, tmp_path):
    modules = pinned_node_modules()
    (tmp_path / "node_modules").symlink_to(modules)
    shutil.copy(EXAMPLES / "with_openapi_fetch.ts", tmp_path / "main.ts")
    for name in ("package.json", "checks.ts"):
        shutil.copy(HERE / "typescript" / name, tmp_path)
    commands = """
        npx openapi-typescript openapi.json --output wagwalsh.d.ts
        npx tsc --strict --module nodenext --target es2022 main.ts checks.ts
        node main.js
    """

    check_main_job(shell(commands, modules / ".bin"))
