"""Makes a process end with its parent, even when the parent is killed."""

import ctypes
import os
import signal
import sys
import threading

PR_SET_PDEATHSIG = 1


def exit_with_parent(signum: signal.Signals) -> None:
    """Get the signal `signum` when standard input, a pipe that only the parent holds, closes."""
    if sys.platform == "linux":
        # This also stops compiled code that holds the GIL. It fires when the parent's spawning
        # thread exits, so parents must spawn from their main thread.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signum))

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os.kill(os.getpid(), signum)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()


def follow_supervisor() -> None:
    """Wait for the `Supervisor`'s word to start, and from then on stop when its process ends."""
    if not os.read(0, 1):
        sys.exit(0)
    exit_with_parent(signal.SIGTERM)
