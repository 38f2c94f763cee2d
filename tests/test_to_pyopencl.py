"""From a Device to pyopencl's object, and the recipes of docs/python.md that rest on it."""

import pytest
from msgspec.structs import replace

from clinfo_py import Device, Platform
from clinfo_py.properties.derived import FEATURES
from clinfo_py.properties.records import device_facts
from clinfo_py.rules.counterparts import counterparts

from . import icd
from .machine import COMPUTE_UNITS, DRIVER_VERSION, EXTENSIONS, NAME, cards
from .test_docs import ROOT, blocks

PAGE = ROOT / "docs/python.md"
_, EXAMPLE, CONFTEST, TEST = blocks(PAGE, "python")
PLATFORM_NAME, DOUBLE_CONFIG = 0x0902, 0x1032
# Each test device has a number of compute units of its own, by which nothing is matched.
PRINT_UNITS = """
import sys, clinfo_py
for device in (clinfo_py.load(sys.argv[1]) if sys.argv[1:] else clinfo_py.inspect(summary=True)).devices:
    try:
        found = clinfo_py.to_pyopencl(device).max_compute_units
    except clinfo_py.UsageError as error:
        found = error
    print(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), found)
"""


def with_units(*units, properties=None, devices=None):
    own = {(index, COMPUTE_UNITS): icd.uint(each) for index, each in enumerate(units)}
    return {"devices": len(units), "properties": {NAME: icd.text("twin"), **(properties or {}), **own}}


def found_units(machine, *arguments):
    result = machine.execute("python", "-c", PRINT_UNITS, *arguments)
    assert result.status == 0, result
    return dict(line.split(" ", 1) for line in result.stdout.splitlines())


def test_each_device_leads_to_itself_whatever_the_numbers(machine):
    machine.register("again", machine.add_driver("cards", **with_units(1, 2, **cards("nvidia", 1, 2))))
    machine.register("twice", machine.add_driver("nameless", **with_units(3, 4, 5)))
    named = {"platform_properties": {PLATFORM_NAME: icd.text("two releases")}}
    for units in (6, 7):
        machine.add_driver(
            f"release{units}",
            **with_units(units, properties={DRIVER_VERSION: icd.text(f"{units}.0")}),
            **named,
        )
    machine.add_driver("mesa", **with_units(8, **cards("nvidia", 1)))
    # Debian's loader ignores this variable, and pyopencl's puts the driver first.
    machine.env["OCL_ICD_FILENAMES"] = str(machine.make_driver("first", **with_units(9, 10, 11, 12)))
    found = found_units(machine)
    assert (found.keys() >= set("12345678"), list(found.values())) == (True, list(found))


def test_a_device_that_pyopencl_lacks_or_cannot_tell_apart_is_an_error_and_never_its_twin(machine):
    machine.add_driver("cards", **with_units(1, 2, **cards("nvidia", 1, 2)))
    machine.add_driver("gone", **with_units(3))
    for units in (4, 5):
        machine.add_driver(
            f"copy{units}", **with_units(units), platform_properties={PLATFORM_NAME: icd.text("copies")}
        )
    machine.run("list", "-o", "before.json")
    machine.add_driver("cards", **with_units(2, **cards("nvidia", 2)))
    (machine.vendors / "gone.icd").unlink()
    found = found_units(machine, "before.json")
    assert found["2"] == "2"
    assert all(found[each].startswith("pyopencl does not offer") for each in "13"), found
    assert all("nothing tells which" in found[each] for each in "45"), found


def test_cards_at_one_bus_in_several_domains_go_by_their_order():
    facts = device_facts({"CL_DEVICE_NAME": "gfx942", "CL_DEVICE_TOPOLOGY_AMD": "0000:01:00.0"}, {})
    theirs = Platform(0, "ROCm", devices=tuple(Device(f"0:{index}", index, **facts) for index in range(3)))
    ours = [replace(each, pci_address=f"000{each.number}:01:00.0", sliced=False) for each in theirs.devices]
    assert [[each.id for each in counterparts(device, [theirs])] for device in ours] == [
        ["0:0"],
        ["0:1"],
        ["0:2"],
    ]


@pytest.mark.slow
def test_the_recipes_use_only_the_devices_that_suit(machine):
    (machine.folder / "conftest.py").write_text(CONFTEST)
    (machine.folder / "test_solver.py").write_text(TEST)
    pytest = (
        "python",
        "-m",
        "pytest",
        "--strict-markers",
        "-rA",
        "-p",
        "no:hypothesispytest",
        "test_solver.py",
    )
    assert "no OpenCL device" in machine.execute(*pytest).stderr
    machine.add_driver(
        "pair", devices=2, properties={(0, EXTENSIONS): icd.text(""), (0, DOUBLE_CONFIG): icd.ulong(0)}
    )
    assert machine.execute("python", "-c", EXAMPLE).stdout == "0:1 pair device 1\n"
    result = machine.execute(*pytest)
    words = ("PASSED test_solver.py::test_the_solver_builds[0:1]", "Expected fp64", "1 passed, 1 skipped")
    assert all(each in result.stdout for each in words), result
    machine.add_driver(
        "sick", "error -6 at context", properties={EXTENSIONS: icd.text(""), DOUBLE_CONFIG: icd.ulong(0)}
    )
    result = machine.execute(*pytest)
    assert all(each in result.stdout for each in ("It does not work", "1 skipped", "1 error")), result


def test_every_feature_is_in_the_manual():
    table = PAGE.read_text().split("| Feature |")[1].split("\n\n")[0]
    assert [name for name in FEATURES if f"`{name}`" not in table] == []
