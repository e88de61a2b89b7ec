"""The generators, the commands that the manual gives for them, and the example programs."""

import shutil
import subprocess
from pathlib import Path

from tests.environments import ROOT, pinned_environment

HERE = Path(__file__).parent
EXAMPLES = ROOT / "docs" / "examples" / "clients"


def link_node_modules(folder):
    """Install the lock file's packages under .tools/, once, and give their programs' folder."""
    lock, shared = HERE / "typescript" / "package-lock.json", ROOT / ".tools" / "typescript-client"
    installed = shared / "installed.json"
    if not installed.exists() or installed.read_text() != lock.read_text():
        shutil.copytree(lock.parent, shared, dirs_exist_ok=True)
        quietly = ["--no-audit", "--no-fund", "--no-update-notifier", "--ignore-scripts"]
        subprocess.run(["npm", "ci", *quietly], cwd=shared, check=True)
        shutil.copy(lock, installed)
    (folder / "node_modules").symlink_to(shared / "node_modules")
    return shared / "node_modules" / ".bin"


def from_manual(start):
    """The one command of the manual's that starts so."""
    page = (ROOT / "docs" / "reference" / "http.md").read_text().replace("\\\n", "")
    (command,) = (line for line in page.splitlines() if line.startswith(start))
    return command


def run_openapi_generator(shell, language, options=None):
    """Generate a client as the manual does, or with other options. Give its Python's folder."""
    start = f"openapi-generator-cli generate -i openapi.json -g {language}"
    command = f"{start} {options}" if options else from_manual(start)
    tools = pinned_environment("openapi-generator")
    only_code = "apiDocs=false,apiTests=false,modelDocs=false,modelTests=false"
    shell(f"{command} --global-property {only_code}", tools, JAVA_OPTS="-XX:TieredStopAtLevel=1")
    return tools
