"""Sound devices on which the self-test must not fail, and the proof that Oclgrind's silence counts."""

import pytest

from .. import icd
from ..machine import MAX_ALLOCATION, PROFILE, VERSION
from ..test_selftest_cases import GROUPS, OCLGRIND_FAILS, UNOPTIMISED, selftest, under_oclgrind
from .faults import MAX_WORK_GROUP_SIZE, MAX_WORK_ITEM_SIZES

LANGUAGE_VERSION = 0x103D


@pytest.mark.parametrize("group", GROUPS)
def test_a_small_old_device_passes_and_has_the_rest_skipped(machine, group):
    properties = {
        VERSION: icd.text("OpenCL 1.1 small"),
        LANGUAGE_VERSION: icd.text("OpenCL C 1.1"),
        PROFILE: icd.text("EMBEDDED_PROFILE"),
        MAX_WORK_GROUP_SIZE: icd.size(8),
        MAX_WORK_ITEM_SIZES: icd.size(8, 2, 1),
    }
    machine.add_driver("one", backend="oclgrind", properties=properties)
    machine.env |= UNOPTIMISED
    results = selftest(machine, group)
    assert ({each["case"] for each in results["failures"]} - OCLGRIND_FAILS, results["untested"]) == (
        set(),
        0,
    )
    assert (results["passed"] > 5, results["skipped"] > 0) == (True, True)


def test_memory_that_others_have_taken_is_no_false_claim(machine):
    machine.add_driver(
        "one", f"lazy-allocation-limit {128 << 10}", properties={MAX_ALLOCATION: icd.ulong(64 << 20)}
    )
    results = selftest(machine, "claims")
    assert results["skips"]["needs memory that others are using"] == 1
    assert "the largest allocation" not in {each["case"] for each in results["failures"]}


def test_oclgrind_would_report_a_race(machine):
    machine.add_driver("one", "rewrite barrier(CLK_GLOBAL_MEM_FENCE); => ", backend="oclgrind")
    assert "data race" in under_oclgrind(machine, "groups")[1]
