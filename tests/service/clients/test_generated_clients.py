"""Clients from openapi-python-client and openapi-typescript, of today's document and of 0.1.0's."""

import gzip
import shutil

import pytest

from tests.environments import ROOT, pinned_environment
from tests.service.clients.tools import (
    EXAMPLES,
    HERE,
    from_manual,
    link_node_modules,
    run_openapi_generator,
)

pytestmark = pytest.mark.integration


@pytest.fixture
def released(folder):
    """Puts the document of 0.1.0 in the place of today's."""
    packed = ROOT / "tests" / "released" / "v1" / "openapi.json.gz"
    (folder / "openapi.json").write_bytes(gzip.decompress(packed.read_bytes()))
    shutil.copytree(HERE / "released", folder, dirs_exist_ok=True)


def check_main_job(printed):
    *results, bad_field, bad_column = printed.splitlines()[-5:]
    assert results == ["150 rows", "succeeded", "setosa"]
    assert bad_field.replace("'", "").startswith("422 [cv_folds] ")
    assert bad_column.startswith("422 [] ")
    assert "'species'" in bad_column


def check_python_example(shell, folder):
    tools = pinned_environment("python-client")
    shutil.copy(EXAMPLES / "with_openapi_python_client.py", folder / "main.py")
    generated = shell(f"{from_manual('openapi-python-client')} --fail-on-warning", tools)
    assert generated == "Generating wagwalsh_client\n"
    check_main_job(shell("python main.py", tools))
    return tools


def check_typescript_example(shell, folder):
    tools = link_node_modules(folder)
    shutil.copy(EXAMPLES / "with_openapi_fetch.ts", folder / "main.ts")
    for name in ("package.json", "checks.ts"):
        shutil.copy(HERE / "typescript" / name, folder)
    commands = f"""
        {from_manual("npx openapi-typescript")}
        npx tsc --strict --module nodenext --target es2022 main.ts checks.ts
        node main.js
    """
    check_main_job(shell(commands, tools))


def test_python_client(shell, folder):
    tools = check_python_example(shell, folder)
    shutil.copy(HERE / "every_call.py", folder)
    assert shell("python every_call.py", tools) == "Not called: []\n"


def test_typescript_client(shell, folder):
    check_typescript_example(shell, folder)


def test_released_python_client(shell, folder, released):
    tools = check_python_example(shell, folder)
    assert shell("python read_everything.py", tools) == "['scoring', 'training']\n"


def test_released_typescript_client(shell, folder, released):
    check_typescript_example(shell, folder)


def test_released_client_of_openapi_generator(shell, released):
    tools = run_openapi_generator(shell, "python")
    printed = shell("python with_wrappers.py", tools)
    assert printed.splitlines() == ["a 2", "setosa", "['scoring', 'training']"]
