"""What is imported is declared, and each lower bound is a version that is run."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.environments import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
GROUPS = {"dependencies": PROJECT["dependencies"], **PROJECT["optional-dependencies"]}
RUN_AT_FLOORS = ("dependencies", "onnx", "test")


def requirements(*groups):
    return [Requirement(line) for group in groups for line in GROUPS[group]]


def imported_packages(file):
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def oldest_pins(name):
    """A file has two pins for a package that has dropped the oldest Python."""
    text = (ROOT / "requirements" / name).read_text()
    pins = [(name, Version(pin)) for name, pin in re.findall(r"^(\S+)==(\S+)", text, re.MULTILINE)]
    return dict(sorted(pins, reverse=True))


def test_all_that_is_imported_is_declared():
    files = [*ROOT.glob("core/**/*.py"), *ROOT.glob("service/**/*.py")]
    imported = {package for file in files for package in imported_packages(file)}
    imported -= {*sys.stdlib_module_names, "wagwalsh", "wagwalsh_service"}
    declared = {each.name for each in requirements("dependencies", "onnx")}
    provided = {
        package
        for package, owners in packages_distributions().items()
        if declared.intersection(map(canonicalize_name, owners))
    }
    assert {"numpy"} <= imported
    assert imported - provided == set()


def test_every_lower_bound_is_a_pinned_version():
    for group in GROUPS:
        pins = oldest_pins("floors.txt" if group in RUN_AT_FLOORS else "constraints.txt")
        if group == "benchmarks":  # It shares packages with the tests.
            pins |= oldest_pins("floors.txt")
        for each in requirements(group):
            bounds = [Version(part.version) for part in each.specifier if part.operator == ">="]
            assert bounds == [pins[each.name]], f"{each}: change it, or run `make pins`"
