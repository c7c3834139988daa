"""What Linux says of a process and all that it has started."""

import os
import re
import time
from pathlib import Path


def family(process_id):
    lists = map(_read, Path(f"/proc/{process_id}/task").glob("*/children"))
    return [process_id, *(each for text in lists for child in text.split() for each in family(int(child)))]


def megabytes(process_id):
    """Resident memory, with shared pages counted in each process."""
    sizes = (re.search(r"VmRSS:\s*(\d+)", _read(f"/proc/{each}/status")) for each in family(process_id))
    return sum(int(size[1]) for size in sizes if size) * 1024 / 1e6


def cpu_seconds(process_id):
    """Of the children that have ended too."""
    ended = _read(f"/proc/{process_id}/stat").rpartition(")")[2].split()[13:15]
    return sum(map(int, ended)) / os.sysconf("SC_CLK_TCK") + sum(map(_cpu_clock, family(process_id)))


def _cpu_clock(process_id):
    """The number of the clock is what `clock_getcpuclockid` would give."""
    try:
        return time.clock_gettime(~process_id << 3 | 2)
    except OSError:
        return 0


def _read(file):
    """Empty if the thread or process has just ended."""
    try:
        return Path(file).read_text()
    except OSError:
        return ""
