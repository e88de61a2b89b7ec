"""How much memory a process holds."""

from contextlib import suppress
from pathlib import Path


def resident_bytes(pid: int) -> int | None:
    """None on a system without /proc."""
    with suppress(OSError, IndexError):
        return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]) * 1024
    return None
