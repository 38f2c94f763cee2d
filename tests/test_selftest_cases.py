"""The self-test's hand-written and random cases are well defined, and keep within what a device has."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinfo_py.report import Device
from clinfo_py.worker.selftest.cases.programs.random_programs import STYLES, random_program
from clinfo_py.worker.selftest.target import Target

from . import icd
from .machine import MAX_ALLOCATION, MEMORY, TYPE

GROUPS = ["groups", "atomics", "memory", "claims", "programs"]
# Oclgrind ignores the row pitch of an image's host pointer.
OCLGRIND_FAILS = {"an image with padded rows, and its map"}
# The optimiser could remove what is undefined, and Oclgrind misreads some of what it makes.
UNOPTIMISED = {"OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}


def selftest(machine, group, *options):
    return machine.json("selftest", "--test", group, *options).devices[0]["selftest"][group]


def under_oclgrind(machine, group, *options):
    """Return a group's results, and all that Oclgrind reported."""
    reader, writer = os.pipe()
    machine.env |= {
        # Each worker opens the log anew, which would empty a file.
        "OCLGRIND_LOG": f"/proc/{os.getpid()}/fd/{writer}",
        "OCLGRIND_DATA_RACES": "1",
        "OCLGRIND_MAX_ERRORS": "2",
        # Looking for races takes many bytes for each byte of a buffer.
        "OCLGRIND_GLOBAL_MEM_SIZE": str(8 << 20),
    }
    with os.fdopen(reader) as log:
        with os.fdopen(writer, "w"):
            results = selftest(machine, group, *options)
        return results, log.read()


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.slow
def test_the_cases_run_clean_under_oclgrind(machine, group):
    machine.add_runtime("oclgrind")
    results, log = under_oclgrind(machine, group)
    assert log == ""
    assert {each["case"] for each in results["failures"]} <= OCLGRIND_FAILS
    assert (results["passed"] > 15, results["untested"]) == (True, 0)


@pytest.mark.slow
def test_random_programs_of_another_seed_are_well_defined_and_give_what_the_host_expects(machine):
    machine.add_runtime("oclgrind")
    machine.env |= UNOPTIMISED
    results, log = under_oclgrind(machine, "programs", "--seed", "1")
    assert (log, results["failures"], results["skipped"]) == ("", [], 0)


@settings(max_examples=30)
@given(st.integers(0, 2**32 - 1), st.sampled_from(STYLES), st.sampled_from([1, 2, 24, 1024]))
def test_a_random_program_depends_only_on_its_seed_and_changes_its_variables(seed, style, largest_group):
    device = Device("0:0", 0, "any", properties={"CL_DEVICE_MAX_WORK_GROUP_SIZE": largest_group})
    first, again, other = (random_program(Target(device, each), style, 1) for each in (seed, seed, seed + 1))
    assert first.source == again.source != other.source
    assert first.local_size[0] <= largest_group
    assert any((each.initial != each.expected).any() for each in first.arguments()[:5])


@pytest.mark.slow
def test_the_largest_allocation_leaves_half_of_the_hosts_free_memory(machine):
    machine.write("/proc/meminfo", f"MemAvailable: {64 << 10} kB")
    properties = {TYPE: icd.ulong(2), MAX_ALLOCATION: icd.ulong(1 << 30), MEMORY: icd.ulong(4 << 30)}
    machine.add_driver("one", f"allocation-limit {32 << 20}", properties=properties)
    results = selftest(machine, "claims")
    assert (results["failures"], results["skips"]["needs 2 GiB of free memory"]) == ([], 1)
