"""Runs `clinfo-py stress` with these arguments on Linux, and prints each process's memory every minute."""

import subprocess
import sys
import time
from pathlib import Path


def resident_mebibytes(pid):
    fields = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(fields.get("VmRSS", "0").split()[0]) / 1024


def children(pid):
    stats = {path.parent.name: path for path in Path("/proc").glob("[0-9]*/stat")}
    for child, path in stats.items():
        try:
            if int(path.read_text().rpartition(")")[2].split()[1]) == pid:
                yield child
        except OSError:
            continue


start = time.monotonic()
with subprocess.Popen([sys.executable, "-m", "clinfo_py", "stress", *sys.argv[1:]]) as command:
    while True:
        try:
            sys.exit(command.wait(60))
        except subprocess.TimeoutExpired:
            sizes = [f"{resident_mebibytes(pid):.1f}" for pid in (command.pid, *children(command.pid))]
            print(
                f"{(time.monotonic() - start) / 60:.0f} min: MiB of command and workers:", *sizes, flush=True
            )
