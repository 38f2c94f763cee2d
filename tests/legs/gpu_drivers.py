"""Intel's and Mesa's real GPU drivers with no hardware: they enumerate and compile, and run nothing."""

import json
import os

import pytest

from clinfo_py.catalogue.benchmarks import BENCHMARKS
from clinfo_py.defaults import GROUPS

from ..test_dump import assert_dump_equals_clinfo
from .kernel_runner import kernel_files
from .leg import PATIENT, ROOT, LegMachine

LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"


def intel(product, **shape):
    # Mode 1 only writes the commands to a file. The other modes connect to a simulator's port.
    simulation = {"SetCommandStreamReceiver": "1", "AUBDumpCaptureFileName": os.devnull}
    variables = {"NEOReadDebugKeys": "1", "ProductFamilyOverride": product, **simulation, **shape}
    return "intel", "intel-opencl/libigdrcl.so", variables


def radeon(chip):
    variables = {
        "LD_PRELOAD": str(LIBRARIES / "libamdgpu_noop_drm_shim.so"),
        "AMDGPU_GPU_ID": chip,
        "GALLIUM_PIPE_SEARCH_DIR": str(LIBRARIES / "gallium-pipe"),
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    return "amd", "libMesaOpenCL.so.1", variables


GPUS = {
    "skylake": intel("skl"),
    "tiger-lake": intel("tgllp"),
    # Unless it is told its slices, sub-slices and units, it allows no work-group at all.
    "arc": intel("dg2", HardwareInfoOverride="2x4x16"),
    "vega": radeon("vega10"),
    "rx-6800": radeon("navi21"),
}
# Debian 12's libclc has no builtins for this chip, so nothing builds there.
WITHOUT_BUILTINS = "rx-6800"
# Arc has no double precision. Tiger Lake lacks nothing that one of the others has.
BUILDING = ("skylake", "arc", "vega")
# No device here advertises what these need.
NOT_BUILT = {"worker/selftest/kernels/enqueue_on_device.cl"}


@pytest.fixture
def machine(gpu, tmp_path):
    _, library, variables = GPUS[gpu]
    machine = LegMachine(tmp_path)
    machine.register("gpu", f"{LIBRARIES / library}\n")
    machine.env |= variables | {"LD_LIBRARY_PATH": str(LIBRARIES)}
    return machine


@pytest.mark.parametrize("gpu", GPUS)
def test_list_finds_one_working_gpu_of_the_vendor(machine, gpu):
    result = machine.json("list", *PATIENT)
    (device,) = result.devices
    assert (result.status, result.codes("error"), result.codes("warning")) == (0, set(), set()), result
    assert (device["status"], device["types"], device["vendor_family"]) == ("ok", ["gpu"], GPUS[gpu][0])


@pytest.mark.parametrize("gpu", GPUS)
def test_dump_holds_all_that_clinfo_gives(machine):
    assert_dump_equals_clinfo(machine)


@pytest.mark.parametrize("gpu", BUILDING)
def test_bench_builds_every_kernel_and_gives_no_figure(machine):
    result = machine.json("bench", "--test", "all", "--size", "256K", "--time", "0.01", *PATIENT)
    measurements = result.devices[0]["measurements"]
    assert (result.status, result.codes("error")) == (1, {"wrong-data"}), result
    assert measurements.keys() == BENCHMARKS.keys()
    assert [test for test, each in measurements.items() if each["value"] or each["verified"]] == []


@pytest.mark.parametrize("gpu", ["tiger-lake", "vega"])
@pytest.mark.parametrize("command", ["doctor", "selftest --test atomics", "stress --time 1 --memory 1M"])
def test_no_command_passes_a_device_that_runs_nothing(machine, command):
    result = machine.json(*command.split(), *PATIENT)
    (device,) = result.devices
    assert result.status == 1, result
    assert [name for name, trial in device["trials"].items() if trial["outcome"] == "passed"] == []
    assert not any(group["passed"] for group in device.get("selftest", {}).values())


@pytest.mark.parametrize("gpu", ["tiger-lake", "vega"])
def test_pick_offers_no_device_that_runs_nothing(machine):
    result = machine.run("pick", *PATIENT)
    assert (result.status != 0, result.stdout, "(wrong-data)" in result.stderr) == (True, "", True), result


# On a card with memory of its own, the gigabytes that `check` measures would come out of the host's.
@pytest.mark.parametrize("gpu", ["tiger-lake"])
def test_check_fails_and_gives_no_figure(machine):
    result = machine.json("check", "--deadline", "20m", *PATIENT)
    (device,) = result.devices
    assert (result.status, result.codes("error")) == (1, {"wrong-data"}), result
    assert {trial["outcome"] for trial in device["trials"].values()} == {"failed", "skipped"}
    assert {each["value"] for each in device["measurements"].values()} == {None}


@pytest.mark.parametrize("gpu", [WITHOUT_BUILTINS])
def test_a_libclc_without_the_chip_is_named_as_the_cause(machine):
    finding = machine.json("doctor", *PATIENT).finding("builtins-missing")
    assert "/usr/lib/clc/gfx1030" in finding["message"]
    assert [each["code"] for each in finding["consequences"]] == ["build-failed"]


@pytest.mark.parametrize("gpu", BUILDING)
def test_every_kernel_builds_and_no_case_passes(machine, gpu):
    machine.run("dump", "-o", "dump.json", *PATIENT)
    machine.run_script("kernel_runner", "dump.json", "record.json", "tables", *GROUPS)
    record = json.loads((machine.folder / "record.json").read_text())
    assert record["refusals"] == {}
    assert set(record["outcomes"].values()) - {"skipped"} == {"wrong-result"}
    if gpu == "skylake":
        assert kernel_files().keys() - record["files"] == NOT_BUILT
