"""What the server sends for the console, checked without a browser."""

import re
from urllib.parse import urljoin

import httpx
import pytest

from tests.service.harness import problem
from wagwalsh_service.console.routes import STATIC

REFERENCE = re.compile(r'(?:src="|<link [^>]*href="|from "|url\(")([^"]+\.\w+)"')
MEDIA_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def crawl(client):
    """The page, and every file that it or one of its files refers to, by path."""
    found, waiting = {}, ["/"]
    while waiting:
        path = waiting.pop()
        assert path.startswith("/"), f"{path} is on another host"
        if path not in found:
            found[path] = reply = client.get(path)
            if "/vendor/" not in path:
                waiting += [urljoin(path, target) for target in REFERENCE.findall(reply.text)]
    return found


@pytest.fixture(scope="module")
def files(client):
    return crawl(client)


def test_the_page_reaches_every_packaged_file_and_no_other(files):
    notes = ("LICENSE", "README", "index")
    packaged = {
        f"/console/{path.relative_to(STATIC).as_posix()}"
        for path in STATIC.rglob("*")
        if path.is_file() and path.stem not in notes
    }
    assert {path for path, reply in files.items() if reply.is_success} == packaged | {"/"}
    assert set(files) == packaged | {"/"}


def test_files_have_the_types_that_a_strict_browser_needs(files):
    assert files["/"].headers["content-type"] == "text/html; charset=utf-8"
    for path, reply in files.items():
        assert reply.headers["x-content-type-options"] == "nosniff"
        assert reply.headers["content-type"].startswith(MEDIA_TYPES.get(path.split(".")[-1], ""))


def test_the_policy_admits_nothing_inline_and_nothing_from_elsewhere(files):
    for reply in files.values():
        rules = reply.headers["content-security-policy"].split("; ")
        policy = dict(rule.split(" ", 1) for rule in rules)
        assert policy.pop("require-trusted-types-for") == "'script'"
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
        assert set(policy.values()) == {"'none'", "'self'"}


def test_a_browser_revalidates_and_is_spared_unchanged_files(client):
    first = client.get("/console/scripts/main.js")
    again = client.get("/console/scripts/main.js", headers={"If-None-Match": first.headers["etag"]})
    assert first.headers["cache-control"] == "no-cache"
    assert again.status_code == 304


@pytest.mark.parametrize("name", ["", "scripts", "none.js", "%2e%2e/routes.py", "a%00.js"])
def test_only_the_console_s_own_files_are_served(client, name):
    problem(client.get(f"/console/{name}"), 404)


def test_every_vendored_package_has_its_licence_and_version():
    listing = (STATIC / "vendor" / "README.md").read_text()
    folders = [path for path in (STATIC / "vendor").iterdir() if path.is_dir()]
    assert folders
    for folder in folders:
        assert list(folder.glob("LICENSE*"))
        version = re.search(rf"^\| `{folder.name}` \|.*\| (\d+\.\d+\.\d+) \|", listing, re.M)[1]
        for script in folder.glob("*.js"):
            assert f"v{version}" in script.read_text(encoding="utf-8")[:200]


def test_the_files_need_no_key_under_a_prefix(start_server):
    server = start_server(worker=False, api_key="k" * 32, root_path="/ml")
    with httpx.Client(base_url=server.url, trust_env=False) as visitor:
        assert "<title>wagwalsh</title>" in visitor.get("/ml", follow_redirects=True).text
        assert visitor.get("/ml/console/scripts/main.js").status_code == 200
        assert visitor.get("/ml/v1/models").status_code == 401
