import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import wagwalsh
from tests.service.cli.terminal import COMMAND, Cli, finished

KEY = "the-key-of-this-server"


@pytest.fixture
def other_server(tmp_path):
    """`other_server(reply)` gives the command for a server that sends these bytes to any GET."""
    replies = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(replies[0])

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        cli = Cli(f"http://127.0.0.1:{server.server_port}", tmp_path)
        yield lambda reply: replies.append(reply) or cli
        server.shutdown()


def test_help_loads_nothing_heavy(offline):
    run = offline("train", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    loaded = set(re.findall(r"\| +(\w+)", run.stderr))
    assert "--date-order" in run.stdout
    assert "typer" in loaded
    assert loaded & {"httpx", "numpy", "fastapi", "sqlalchemy", "rich"} == set()


def test_version(offline):
    assert offline("--version").stdout == f"wagwalsh {wagwalsh.__version__}\n"


def test_without_a_server_it_says_how_to_start_one(offline):
    message = offline.error(7, "train", "churn.csv", "--target", "churn")

    assert offline.url in message
    assert "'wagwalsh serve'" in message


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["datasets", "upload", "absent.csv"], "Cannot read absent.csv: No such file"),
        (["models", "list", "--url", "ftp://127.0.0.1"], "--url takes an address"),
        (["models", "list", "--url", "127.0.0.1:port"], "--url takes an address"),
        (["models", "list", "--api-key", "two\nlines"], "line break"),
        (["aliases", "delete", "../models/x"], "neither an id nor an alias"),
    ],
)
def test_mistake_is_one_plain_line(offline, arguments, words):
    assert words in offline.error(2, *arguments)


def test_certificate_file_that_is_not_there(offline):
    assert "SSL_CERT_FILE" in offline.error(2, "jobs", "list", env={"SSL_CERT_FILE": "absent.pem"})


def test_url_may_lack_its_scheme_and_loopback_takes_no_proxy(offline, server):
    proxy = {"http_proxy": offline.url, "no_proxy": "", "NO_PROXY": ""}

    offline("aliases", "list", "--url", f"127.0.0.1:{server.port}/", env=proxy)


@pytest.mark.parametrize("status", ["200 OK", "502 Bad Gateway"])
def test_reply_of_another_program_is_called_that(other_server, status):
    cli = other_server(f"HTTP/1.0 {status}\r\n\r\n<html>Hello</html>".encode())

    assert f"({status}) is not from wagwalsh" in cli.error(7, "models", "list")


def test_download_that_breaks_off_leaves_the_earlier_file(other_server):
    cli = other_server(b"HTTP/1.0 200 OK\r\nContent-Length: 1000\r\n\r\nthe start")
    (cli.folder / "model").write_text("earlier")

    assert "was lost" in cli.error(7, "models", "download", "m", "-o", "model")
    assert [path.read_text() for path in cli.folder.iterdir()] == ["earlier"]


@pytest.mark.parametrize("command", [("jobs", "list", "--json"), ("datasets", "sample", "iris")])
def test_output_that_cannot_be_written_is_not_called_a_failed_job(cli, command):
    reader, writer = os.pipe()
    os.close(reader)
    buffered = {"PYTHONUNBUFFERED": ""}
    with os.fdopen(writer, "w") as closed, Path("/dev/full").open("w") as full:
        assert finished(cli.spawn(*command, env=buffered, stdout=closed), 141).stderr == ""
        assert finished(cli.spawn(*command, env=buffered, stdout=full), 2).stderr == (
            "Error: Cannot write to standard output: No space left on device.\n"
        )


def test_a_standard_stream_may_be_closed(cli):
    def run(line):
        command = ["sh", "-c", f"'{COMMAND}' {line} --url {cli.url}"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert "items" in run("jobs list --json 2>&-").stdout
    assert run("datasets upload - <&-").stderr == "Error: Standard input is closed.\n"


@pytest.mark.integration
def test_key_and_limits_of_a_server(start_server, offline):
    server = start_server(worker=False, api_key=KEY, max_upload_bytes=1000)
    cli = Cli(server.url, offline.folder)
    (cli.folder / "large.csv").write_text("a,b\n" * 5_000_000)

    assert "needs an API key" in cli.error(6, "datasets", "upload", "large.csv")
    refusal = cli.error(6, "jobs", "list", "--api-key", "wrong-sécret")
    assert "refuses this API key" in refusal
    assert "cret" not in refusal
    assert cli("jobs", "list", env={"WAGWALSH_API_KEY": f"{KEY}\n"}).stderr == "No jobs.\n"
    assert "1,000" in cli.error(3, "--api-key", KEY, "datasets", "upload", "large.csv")
