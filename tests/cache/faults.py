"""Runs code that defines `use(folder)` in a process that cannot write there, and returns what it prints."""

import subprocess
import sys


def run_on_a_full_disk(code, folder):
    """A limit on the size of files makes writes fail as a full disk does."""
    return _run(code, "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))", folder)


def run_write_protected(code, folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path in modes:
        path.chmod(0o555)
    # Permissions do not bind root, so the process gives that up, after it has moved into the folder.
    fault = "if os.getuid() == 0: os.chroot(folder); os.setuid(65534); folder = pathlib.Path('/')"
    try:
        return _run(code, fault, folder)
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


def _run(code, fault, folder):
    script = (
        f"import os, pathlib, resource, sys\n{code}\nfolder = pathlib.Path(sys.argv[1])\n{fault}\nuse(folder)"
    )
    return subprocess.check_output([sys.executable, "-B", "-c", script, folder], text=True).strip()
