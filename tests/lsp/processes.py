"""What Linux says of a process and all that it has started."""

import os
import re
from pathlib import Path


def family(process_id):
    lists = Path(f"/proc/{process_id}/task").glob("*/children")
    return [
        process_id,
        *(each for file in lists for child in file.read_text().split() for each in family(int(child))),
    ]


def megabytes(process_id):
    """Resident memory, with shared pages counted in each process."""
    sizes = (
        re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{each}/status").read_text()) for each in family(process_id)
    )
    return sum(int(size[1]) for size in sizes if size) * 1024 / 1e6


def cpu_seconds(process_id):
    fields = (
        Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split() for each in family(process_id)
    )
    return sum(int(each[11]) + int(each[12]) for each in fields) / os.sysconf("SC_CLK_TCK")
