"""Keeps one worker running beside the API."""

import asyncio
import logging
import subprocess
import sys
import time
from pathlib import Path

logger = logging.getLogger(__name__)

CHECK_SECONDS = 0.1
STOP_SECONDS = 10
HEALTHY_AFTER_SECONDS = 30
MAX_PAUSE_SECONDS = 10


class Supervisor:
    def __init__(self, data_dir: Path) -> None:
        command = ["-P", "-m", "wagwalsh_service", "worker", "--supervised"]
        self._command = [sys.executable, *command, "--data-dir", str(data_dir)]
        self._start()

    async def supervise(self) -> None:
        pause = CHECK_SECONDS
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            if (status := self._process.poll()) is None:
                continue
            logger.warning("The worker ended, and is being replaced", extra={"status": status})
            was_healthy = time.monotonic() - self._started > HEALTHY_AFTER_SECONDS
            pause = CHECK_SECONDS if was_healthy else min(2 * pause, MAX_PAUSE_SECONDS)
            await asyncio.sleep(pause)
            self.ask_to_stop()
            try:
                self._start()
            except OSError as error:  # The next round tries again.
                logger.error("The worker did not start: %s", error.strerror)

    def ask_to_stop(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()
        self._process.terminate()

    def stop(self) -> None:
        self.ask_to_stop()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _start(self) -> None:
        self._started = time.monotonic()
        self._process = subprocess.Popen(self._command, stdin=subprocess.PIPE)
