"""Keeps a process of the service running beside this one: the worker, or one of several APIs."""

import asyncio
import logging
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

logger = logging.getLogger(__name__)

CHECK_SECONDS = 0.5
HEALTHY_AFTER_SECONDS = 30
MIN_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.1, 10


class Supervisor:
    """The process does its imports at once, and waits for `supervise` before it does any work."""

    def __init__(
        self,
        arguments: Sequence[object],
        stop_seconds: float,
        on_death: Callable[[int], object] = lambda pid: None,
        **popen_options: Any,
    ) -> None:
        self._name = arguments[0]
        self._command = [sys.executable, "-P", "-m", "wagwalsh_service", *map(str, arguments)]
        self._stop_seconds, self._on_death, self._options = stop_seconds, on_death, popen_options
        self._start()

    async def supervise(self) -> None:
        pause = MIN_PAUSE_SECONDS
        while True:
            with suppress(OSError, ValueError):  # It has died already.
                os.write(self._stdin.fileno(), b"\n")
            while (status := self._process.poll()) is None:
                await asyncio.sleep(CHECK_SECONDS)
            fields = {"pid": self._process.pid, "status": status}
            logger.warning("The %s process ended, and is being replaced", self._name, extra=fields)
            self._on_death(self._process.pid)
            was_healthy = time.monotonic() - self._started > HEALTHY_AFTER_SECONDS
            pause = MIN_PAUSE_SECONDS if was_healthy else min(2 * pause, MAX_PAUSE_SECONDS)
            await asyncio.sleep(pause)
            self.ask_to_stop()
            try:
                self._start()
            except OSError as error:  # The next round tries again.
                logger.error("The %s process did not start: %s", self._name, error.strerror)

    def ask_to_stop(self) -> None:
        self._stdin.close()
        self._process.terminate()

    def stop(self) -> None:
        self.ask_to_stop()
        try:
            self._process.wait(self._stop_seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE, **self._options)
        assert self._process.stdin is not None
        self._stdin = self._process.stdin
