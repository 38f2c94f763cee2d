"""The installed command on arm64, with PoCL."""

import os
import platform
import sys
from pathlib import Path

import pytest

from ..test_dump import assert_dump_equals_clinfo
from .leg import LEG, PATIENT, ROOT, LegMachine

IS_NATIVE = platform.machine() == "aarch64"
SYSTEM = Path("/") if IS_NATIVE else ROOT


@pytest.fixture
def machine(tmp_path, cache):
    machine = LegMachine(tmp_path)
    machine.register("pocl", (SYSTEM / "etc/OpenCL/vendors/pocl.icd").read_text())
    machine.env |= {"PATH": f"{LEG / 'bin'}:{os.environ['PATH']}", "XDG_CACHE_HOME": str(cache)}
    return machine


def test_check_passes_every_trial(machine):
    result = machine.json("check", "--deadline", "25m", *PATIENT)
    (device,) = result.devices
    assert (result.status, result.codes("error")) == (0, set()), result
    assert {trial["outcome"] for trial in device["trials"].values()} == {"passed"}
    assert {"kernel", "float", "double", "local-memory", "atomic", "bandwidth"} <= device["trials"].keys()


def test_the_self_test_of_work_groups_passes(machine):
    result = machine.json("selftest", "--test", "groups", *PATIENT)
    outcome = result.devices[0]["selftest"]["groups"]
    assert (result.status, outcome["failures"], outcome["untested"]) == (0, [], 0), result
    assert outcome["passed"] > 20


@pytest.mark.skipif(IS_NATIVE, reason="an Arm host has no other processor to compare with")
def test_the_self_test_expects_the_same_on_both_processors(machine):
    """numpy and the C library round, saturate and convert as the processor does."""
    machine.run("dump", "-o", "dump.json", *PATIENT)
    here, there = (
        machine.run_script("expectations", "dump.json", python=python).report
        for python in (sys.executable, LEG / "bin/python")
    )
    # Some inputs in double come from numpy's exp2, whose last bit depends on the processor.
    alike = [name for name in here if here[name][0] == there[name][0]]
    assert len(alike) > 0.9 * len(here) > 90
    assert [name for name in alike if here[name] != there[name]] == []


def test_bench_gives_verified_figures(machine):
    tests = ["copy", "read", "h2d", "fp32", "latency"]
    result = machine.json("bench", "--test", ",".join(tests), "--size", "1M", "--time", "0.01", *PATIENT)
    measurements = result.devices[0]["measurements"]
    assert result.status == 0, result
    assert [test for test, each in measurements.items() if each["verified"] and each["value"] > 0] == tests


def test_list_finds_an_arm_processor(machine):
    result = machine.json("list", *PATIENT)
    (device,) = result.devices
    assert (result.status, result.codes("error"), result.codes("warning")) == (0, set(), set()), result
    assert (device["status"], device["types"]) == ("ok", ["cpu"])
    assert "aarch64" in result.report["host"]["system"]
    assert "aarch64" in device["properties"]["CL_DEVICE_VERSION"]


def test_dump_holds_all_that_clinfo_gives(machine):
    assert_dump_equals_clinfo(machine, "clinfo")
