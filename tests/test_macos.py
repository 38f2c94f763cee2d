"""The code for macOS, run on Linux against the test driver with the answers that Apple's is reported to give.

This is an imitation. None of it has run on a Mac.
"""

import subprocess
from pathlib import Path

import pytest

from . import icd, runtimes
from .machine import EXTENSIONS, NAME, QUEUE_PROPERTIES, TYPE, VENDOR_ID, VERSION

WORK_GROUP_SIZE, WORK_ITEM_SIZES, VENDOR, UNIFIED_MEMORY = 0x1004, 0x1005, 0x102C, 0x1035
APPLE_EXTENSIONS = "cl_APPLE_SetMemObjectDestructor cl_APPLE_gl_sharing cl_khr_global_int32_base_atomics"
# A program under Rosetta sees two devices of one name. The GPU keeps the test driver's DOUBLE_FP_CONFIG.
APPLE = {
    NAME: icd.text("Apple M1"),
    VERSION: icd.text("OpenCL 1.2 "),
    QUEUE_PROPERTIES: icd.ulong(2),
    UNIFIED_MEMORY: icd.uint(True),
    (0, TYPE): icd.ulong(2),
    (0, VENDOR): icd.text("Intel"),
    (0, VENDOR_ID): icd.uint(0xFFFFFFFF),
    (0, EXTENSIONS): icd.text(f"{APPLE_EXTENSIONS} cl_khr_fp64"),
    (0, WORK_GROUP_SIZE): icd.size(1024),
    (0, WORK_ITEM_SIZES): icd.size(1024, 1, 1),
    (1, VENDOR): icd.text("Apple"),
    (1, VENDOR_ID): icd.uint(0x1027F00),
    (1, EXTENSIONS): icd.text(APPLE_EXTENSIONS),
}


@pytest.fixture
def mac(machine):
    machine.env["PYTHONPATH"] = str(Path(__file__).with_name("macos"))
    return machine


def test_check_passes_both_devices_of_a_mac(mac):
    # The processor allows a barrier only groups of one, and events count in ticks of 41.67 ns.
    mac.add_driver("apple", "kernel-group-limit 1 on 0", "timer fast", devices=2, properties=APPLE)
    result = mac.json("check", "--min-devices", "2")
    cpu, gpu = result.devices
    host = result.report["host"]
    assert (result.status, result.codes("warning") - {"noisy", "busy"}) == (0, set()), result
    assert (host["family"], host["drivers"], gpu["vendor_family"]) == ("macos", [], "apple")
    assert ("double" in cpu["trials"], "double" in gpu["trials"]) == (True, False)
    assert "no larger group" in cpu["trials"]["local-memory"]["detail"]
    assert {each["clock"] for device in (cpu, gpu) for each in device["measurements"].values()} == {"wall"}


def test_a_virtual_mac_is_not_told_to_reinstall_a_driver(mac):
    mac.add_driver("apple", "error -30 at devices")
    result = mac.json("doctor")
    assert result.codes("error") == {"virtual-mac"}
    assert [each["code"] for each in result.finding("virtual-mac")["consequences"]] == ["enumeration-failed"]


def test_a_crash_is_answered_with_an_update_of_macos(mac):
    mac.add_driver("apple", "crash at context")
    assert mac.json("list").finding("driver-crashed")["advice"].startswith("Update macOS")


@pytest.mark.skipif(runtimes.LOADER == runtimes.PYOPENCL_LOADER, reason="there is no second loader")
def test_a_pyopencl_that_is_linked_with_another_loader_is_not_the_drivers_fault(mac):
    mac.add_driver("apple")
    mac.env["CONDAS_PYOPENCL"] = "1"
    result = mac.json("bench", "--test", "copy")
    assert result.codes("error") == {"worker-failed"}
    assert "pipx" in result.finding("worker-failed")["message"]


def test_no_worker_outlives_a_killed_command_while_the_driver_holds_the_interpreters_lock(mac):
    # pyopencl keeps the lock while it launches a kernel.
    mac.add_driver("apple", "hang from launch 1 of write_pattern")
    mac.env["CLINFO_PY_DEBUG"] = "1"
    with mac.start("doctor", "--timeout", "100", stderr=subprocess.PIPE) as process:
        assert any(b"clEnqueueNDRangeKernel" in line for line in process.stderr)
        process.kill()
