"""A process's CPU time and latest core, from Linux's /proc."""

import os
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    last_core: int


def usage(pid: int) -> Usage:
    """Zeros if the process has just died. The call that awaits it reports that."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return Usage(0, 0)
    return Usage((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[36]))
