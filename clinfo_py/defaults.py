"""Defaults and choices that the command line and the Python functions share."""

from typing import Literal, get_args

TIMEOUT = 20
# A large file keeps a healthy compiler busy for longer than TIMEOUT.
BUILD_TIMEOUT = 60
DEADLINE = 50
SELFTEST_DEADLINE = 1800
STRESS_TIME = 60
TOLERANCE = "10%"
DEVICE_TYPES = ("cpu", "gpu", "accelerator", "custom", "default", "all")

# The groups of the self-test. worker/selftest/groups.py gives each its cases.
Group = Literal["integers", "conversions", "math", "groups", "atomics", "memory", "claims", "programs"]
GROUPS: tuple[Group, ...] = get_args(Group)
# How long --exhaustive may search one device. With its builds, that stays within ten minutes.
SEARCH_SECONDS = 560

# A build from a driver's cache has no log and no true time, and may overlook a changed header.
# NVIDIA's cache stays on: its contexts take over a second without it. Each build is made unique instead.
WITHOUT_CACHES = {
    "POCL_KERNEL_CACHE": "0",
    "MESA_SHADER_CACHE_DISABLE": "true",
    "NEO_CACHE_PERSISTENT": "0",
    "AMD_COMGR_CACHE": "0",
}


def default_deadline(*, selftest: bool) -> int:
    return SELFTEST_DEADLINE if selftest else DEADLINE
