"""Running the real `wagwalsh` command, through pipes or on a terminal."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.service.harness import PATIENCE, environment

COMMAND = Path(sys.executable).with_name("wagwalsh")
QUICK = ("--algorithm", "wagged_slp", "--param", "n_members=8", "--cv-folds", "2")


class Cli:
    """Commands run in `folder`, with WAGWALSH_URL set to `url`."""

    def __init__(self, url, folder):
        self.url, self.folder = url, folder

    def spawn(self, *arguments, env=(), **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [COMMAND, *map(str, arguments)],
            cwd=self.folder,
            env=environment({"url": self.url}, env),
            encoding="utf-8",
            # Tests that a shell has put in the background would hand down an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            **pipes | streams,
        )

    def __call__(self, *arguments, code=0, stdin="", env=()):
        process = self.spawn(*arguments, env=env)
        return finished(process, code, stdin)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, code, *arguments, **options):
        """The message of a command that must fail, and print no result."""
        run = self(*arguments, code=code, **options)
        assert run.stdout == ""
        return run.stderr.splitlines()[-1]

    def on_terminal(self, *arguments, code=0):
        """All that the command sends to a terminal."""
        screen, terminal = pty.openpty()
        variables = {"TERM": "xterm", "COLUMNS": "120", "TTY_INTERACTIVE": "1"}
        sent = b""
        with self.spawn(*arguments, env=variables, stdout=terminal, stderr=terminal) as process:
            os.close(terminal)
            with suppress(OSError):  # Linux reports the other side's closing as an error.
                while chunk := os.read(screen, 65536):
                    sent += chunk
        os.close(screen)
        assert process.returncode == code, sent.decode()
        return sent.decode()


def finished(process, code, stdin=""):
    stdout, stderr = process.communicate(stdin, timeout=PATIENCE)
    assert process.returncode == code, stderr
    assert "Traceback" not in stderr
    return subprocess.CompletedProcess(process.args, code, stdout, stderr)


def read_until(process, words):
    """The first line of standard error that holds these words."""
    return next(line for line in process.stderr if words in line)
