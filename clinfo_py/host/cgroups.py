"""The cgroups that limit this process."""

import math
from collections.abc import Iterator
from pathlib import Path

from . import files


def cgroup_folders(controller: str) -> Iterator[Path]:
    """Yield the folder of this process's cgroup, and those above it. Version 2 has the controller ""."""
    for line in files.read(files.at("/proc/self/cgroup")).splitlines():
        _, controllers, group = line.split(":", 2)
        if controller in controllers.split(","):
            for level in (Path(group), *Path(group).parents):
                yield files.at(f"/sys/fs/cgroup/{controller}".rstrip("/") + str(level))


def processor_quotas() -> Iterator[int]:
    """Yield each limit on processor time, as a number of processors."""
    limits = [files.read(folder / "cpu.max").split() for folder in cgroup_folders("")]
    names = ("cpu.cfs_quota_us", "cpu.cfs_period_us")
    limits += [[files.read(folder / name).strip() for name in names] for folder in cgroup_folders("cpu")]
    for limit in limits:
        if len(limit) == 2 and all(each.isdecimal() and int(each) for each in limit):
            yield math.ceil(int(limit[0]) / int(limit[1]))
