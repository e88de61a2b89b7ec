"""Makes a process end with its parent, even when the parent is killed."""

import ctypes
import os
import signal
import sys
import threading

PR_SET_PDEATHSIG = 1


def end_with_parent(how: signal.Signals) -> None:
    """Get the signal `how` when standard input, a pipe that only the parent holds, closes."""
    if sys.platform == "linux":
        # The kernel's way also stops compiled code that holds the GIL. It follows the thread that
        # started this process, so parents start children from a thread that lasts.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(how))

    def watch() -> None:
        while os.read(0, 1024):
            pass
        os.kill(os.getpid(), how)

    threading.Thread(target=watch, name="lifeline", daemon=True).start()
