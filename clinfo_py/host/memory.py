"""The host's memory that is really free for this process, within the limits of its cgroups."""

from collections.abc import Iterator

from . import files
from .cgroups import cgroup_folders

# By the controller's name in /proc/self/cgroup: its names for limit, use and reclaimable use.
CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def free_memory() -> int | None:
    available = files.read_fields(files.at("/proc/meminfo"), ":").get("MemAvailable")
    return min([*([int(available.split()[0]) * 1024] if available else []), *_cgroup_room()], default=None)


def _cgroup_room() -> Iterator[int]:
    for controller, (limit_file, usage_file, reclaimable) in CGROUP_FILES.items():
        for folder in cgroup_folders(controller):
            if limit := files.read_integer(folder / limit_file):
                cache = int(files.read_fields(folder / "memory.stat", " ").get(reclaimable, 0))
                yield max(limit - (files.read_integer(folder / usage_file) or 0) + cache, 0)
