"""The host's memory and processors that are really free for this process."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import files

# By the controller's name in /proc/self/cgroup: its mount, and its names for limit, use and reclaimable use.
CGROUP_FILES = {
    "": ("/sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"),
    "memory": (
        "/sys/fs/cgroup/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        "total_inactive_file",
    ),
}
# /proc/stat counts in hundredths of a second, which a shorter time would drown in.
SHORTEST_LOAD_SAMPLE = 0.1


def free_memory() -> int | None:
    available = files.read_fields(files.at("/proc/meminfo"), ":").get("MemAvailable")
    return min([*([int(available.split()[0]) * 1024] if available else []), *_cgroup_room()], default=None)


def _cgroup_room() -> Iterator[int]:
    for line in files.read(files.at("/proc/self/cgroup")).splitlines():
        _, controller, group = line.split(":", 2)
        if controller not in CGROUP_FILES:
            continue
        mount, limit_file, usage_file, reclaimable = CGROUP_FILES[controller]
        for level in (Path(group), *Path(group).parents):
            folder = files.at(f"{mount}{level}")
            if limit := files.read_integer(folder / limit_file):
                cache = int(files.read_fields(folder / "memory.stat", " ").get(reclaimable, 0))
                yield max(limit - (files.read_integer(folder / usage_file) or 0) + cache, 0)


class ProcessorTime(NamedTuple):
    """Seconds for each processor that this process may use: in all, and those that other processes took."""

    elapsed: float
    foreign: float

    def foreign_share_since(self, earlier: "ProcessorTime") -> float:
        elapsed = self.elapsed - earlier.elapsed
        return (self.foreign - earlier.foreign) / elapsed if elapsed >= SHORTEST_LOAD_SAMPLE else 0


def processor_time() -> ProcessorTime:
    if sys.platform != "linux":
        return ProcessorTime(0, 0)
    rows = files.read_fields(files.at("/proc/stat"), " ")
    usable = [rows.get(f"cpu{number}", "").split() for number in os.sched_getaffinity(0)]
    # User, nice and system time.
    busy = sum(int(ticks) for row in usable for ticks in row[:3]) / os.sysconf("SC_CLK_TCK")
    return ProcessorTime(time.monotonic(), (busy - sum(os.times()[:4])) / len(usable))
