"""What Linux says of a process's use of the cores."""

import os
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    cpu_seconds: float
    last_core: int


def usage(pid: int) -> Usage:
    """Zeros for a process that has just died, which whoever waits for it is about to report."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return Usage(0, 0)
    return Usage((int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[36]))
