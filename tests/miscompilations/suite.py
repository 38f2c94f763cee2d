"""Runs the installed command on a test device with each fault, and on one without."""

from functools import cache as memoised

import pytest

from .. import runtimes
from ..machine import Machine
from .faults import FAULTS, PROPERTIES


def selftest(machine, group, *settings):
    machine.env |= runtimes.sound_pocl_variables()
    machine.add_driver("one", *settings, backend="pocl", properties=PROPERTIES)
    result = machine.json("selftest", "--test", group)
    return result.status, result.devices[0]["selftest"][group]


@pytest.fixture(scope="session")
def control(tmp_path_factory, test_driver, cache):
    """Gives a group's status and results without a fault."""
    return memoised(
        lambda group: selftest(Machine(tmp_path_factory.mktemp(group), test_driver, cache), group)
    )


@pytest.mark.parametrize(
    "group", [pytest.param(group, marks=pytest.mark.xdist_group(group)) for group in FAULTS]
)
def test_a_device_without_a_fault_passes(control, group):
    status, results = control(group)
    assert (results["passed"] > 15, results["untested"]) == (True, 0)
    # PoCL, which computes for the test device, has faults of its own in a few math functions.
    if group == "math":
        assert results["failed"] < results["passed"] / 5
    else:
        assert (status, results["failures"]) == (0, [])


@pytest.mark.parametrize(
    ("group", "fault"),
    [
        pytest.param(group, fault, id=f"{group}: {fault.name}", marks=pytest.mark.xdist_group(group))
        for group in FAULTS
        for fault in FAULTS[group]
    ],
)
def test_a_fault_is_caught_by_its_own_group(machine, control, group, fault):
    known = {each["case"] for each in control(group)[1]["failures"]}
    status, results = selftest(machine, group, *fault.settings)
    kinds = {each["kind"] for each in results["failures"] if each["case"] not in known}
    assert (status, kinds) == (1, {fault.shows_as})
