"""Defaults and choices that the command line and the Python functions share."""

from typing import Literal, get_args

TIMEOUT = 20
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


def default_deadline(*, selftest: bool) -> int:
    return SELFTEST_DEADLINE if selftest else DEADLINE
