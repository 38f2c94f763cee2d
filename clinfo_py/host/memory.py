"""The host's memory that is really free for this process, within the limits of its cgroups."""

from collections.abc import Iterator
from pathlib import Path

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
