import json

import pytest

from . import icd, runtimes
from .machine import EXTENSIONS, TYPE, VERSION, cards

KERNEL_QUERY = "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE"
# Without a valid LUID, clinfo prints for these whatever the driver's memory held.
OF_LUID = ("CL_DEVICE_LUID_KHR", "CL_DEVICE_NODE_MASK_KHR")


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_dump_holds_all_that_clinfo_gives(machine, runtime):
    machine.env["POCL_DEVICES"] = "pthread basic"
    machine.add_runtime(runtime)
    assert_dump_equals_clinfo(machine)


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_all_has_the_multiple_that_clinfo_gets_from_a_kernel(machine, runtime):
    machine.add_runtime(runtime)
    theirs = json.loads(machine.execute(runtimes.tool("clinfo"), "--json").stdout)["devices"][0]["online"][0]
    assert machine.json("dump", "--all").devices[0]["properties"][KERNEL_QUERY] == theirs[KERNEL_QUERY]


def test_a_compiler_that_refuses_costs_all_only_that_multiple(machine):
    machine.add_driver("one")
    machine.run("dump", "--all", "--no-validate", "-o", "without.json")
    machine.run("dump", "--all", "-o", "with.json")
    assert machine.run("diff", "without.json", "with.json").status == 0
    machine.add_driver("one", "error -11 at build")
    result = machine.json("dump", "--all")
    assert result.status == 0
    assert "CL_BUILD_PROGRAM_FAILURE" in result.devices[0]["property_errors"][KERNEL_QUERY]


def assert_dump_equals_clinfo(machine, clinfo=None):
    capture = machine.execute(clinfo or runtimes.tool("clinfo"), "--json").stdout
    theirs, ours = json.loads(capture), machine.json("dump")
    pairs = [
        (theirs["platforms"][0], ours.report["platforms"][0]),
        *zip(theirs["devices"][0]["online"], ours.devices, strict=True),
    ]
    for expected, found in pairs:
        names = expected.keys() - {
            KERNEL_QUERY,
            *([] if expected.get("CL_DEVICE_LUID_VALID_KHR") else OF_LUID),
        }
        assert names <= found["properties"].keys() | found["property_errors"].keys()
        numbers = {name: expected[name] for name in names if isinstance(expected[name], int)}
        assert {name: found["properties"][name] for name in numbers} == numbers
    assert len(ours.devices[0]["properties"]) > 50
    # The importer brings the values that clinfo writes in forms of its own into ours.
    difference = machine.run("diff", "-", stdin=capture.encode())
    assert (difference.status, difference.stdout) == (0, "")


def test_plain_is_the_classic_report_in_every_locale(machine):
    machine.add_driver("one")
    text = machine.run("dump").stdout
    assert text.startswith("Platform 0: Test Vendor one OpenCL 1.2 test\n")
    assert {"Device 0: Test Vendor one device 0", "CL_DEVICE_GLOBAL_MEM_SIZE: 1073741824"} <= set(
        text.splitlines()
    )
    machine.env |= {"LC_ALL": "C", "PYTHONUTF8": "0"}
    assert machine.run("dump").stdout == text


def test_tables_have_sections_and_human_units(machine):
    machine.add_driver("one", **cards("amd", 7))
    rows = {" ".join(row.split()) for row in machine.run("dump", "--table").stdout.splitlines()}
    assert {"Memory", "GLOBAL_MEM_SIZE 1 GiB", "MAX_CLOCK_FREQUENCY 1000 MHz"} <= rows
    assert {"Type GPU, Test Vendor (amd)", "PCI 0000:07:00.0"} <= rows


def test_a_query_is_asked_only_where_it_applies(machine):
    warp_size = {0x4003: icd.uint(32)}
    machine.add_driver("plain", properties=warp_size | {VERSION: icd.text("OpenCL 1.1 old")})
    machine.add_driver(
        "vendor", properties=warp_size | {EXTENSIONS: icd.text("cl_nv_device_attribute_query")}
    )
    result = machine.json("dump")
    plain = result.device("plain device 0")
    assert ("CL_DEVICE_WARP_SIZE_NV" in plain["properties"], plain["property_errors"]) == (False, {})
    assert result.device("vendor device 0")["properties"]["CL_DEVICE_WARP_SIZE_NV"] == 32
    forced = machine.json("dump", "--all").device("plain device 0")
    assert forced["properties"]["CL_DEVICE_WARP_SIZE_NV"] == 32
    assert len(forced["properties"]) + len(forced["property_errors"]) >= 222


def test_unknown_bits_are_kept(machine):
    machine.add_driver("one", properties={TYPE: icd.ulong(0x104)})
    assert machine.json("dump").devices[0]["properties"]["CL_DEVICE_TYPE"] == ["CL_DEVICE_TYPE_GPU", "0x100"]


def test_prop_filters_as_clinfo_does(machine):
    machine.add_driver("one")
    result = machine.json("dump", "--prop", "global-mem-size", "--prop", "Device_Name")
    assert list(result.devices[0]["properties"]) == ["CL_DEVICE_NAME", "CL_DEVICE_GLOBAL_MEM_SIZE"]
    machine.run("dump", "--prop", "golbal-mem-size").assert_refused("global-mem-size")
    machine.run("dump", "--prop", "warp-size").assert_refused("--all")


def test_image_formats_are_listed(machine):
    machine.add_runtime()
    formats = machine.json("dump", "--image-formats").devices[0]["image_formats"]
    assert "CL_RGBA CL_UNORM_INT8" in formats["CL_MEM_OBJECT_IMAGE2D"]


def test_the_loader_and_variables_are_reported(machine):
    machine.env |= {"CUDA_VISIBLE_DEVICES": "", "SECRET_TOKEN": "hunter2"}
    result = machine.json("dump")
    assert "libOpenCL" in result.report["host"]["loader"]["path"]
    assert result.report["host"]["environment"]["CUDA_VISIBLE_DEVICES"] == ""
    assert "hunter2" not in result.stdout
