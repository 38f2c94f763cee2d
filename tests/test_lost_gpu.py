"""A GPU that OpenCL has lost must fail `check`, and one that was never this job's must not."""

import pytest

from . import icd
from .machine import EXTENSIONS, TYPE, address, cards

EIGHT = range(1, 9)


def verdict(machine, *arguments):
    """From a saved listing, which takes a tenth of the time, with its untested devices set aside."""
    machine.run("list", "-o", "list.json")
    result = machine.json("check", "--from", "list.json", *arguments)
    return result.codes("error") - {"not-tested"}, result.codes("warning")


def add_cards(machine, vendor, buses, **settings):
    for bus in buses:
        machine.add_gpu(vendor, bus, **settings)


def test_a_gpu_lost_behind_a_working_cpu_fails_unless_a_cpu_is_wanted(machine):
    machine.add_runtime()
    machine.add_gpu("nvidia", 1)
    result = machine.json("check")
    assert (result.status, result.codes("error")) == (1, {"gpu-lost"})
    assert machine.run("check", "--type", "cpu").status == 0


def test_only_the_embedded_runtime_fails_unless_a_cpu_is_wanted(machine):
    machine.add_embedded_runtime()
    result = machine.json("check")
    assert (result.status, result.codes("error")) == (1, {"embedded-runtime"})
    assert machine.run("check", "--type", "cpu").status == 0


def test_one_of_eight_is_named(machine):
    add_cards(machine, "nvidia", EIGHT)
    machine.add_driver("nv", **cards("nvidia", *(bus for bus in EIGHT if bus != 6)))
    assert verdict(machine) == ({"gpu-lost"}, set())
    assert machine.json("list").finding("gpu-lost")["subject"] == address(6)
    machine.add_driver("nv", **cards("nvidia", *EIGHT))
    assert verdict(machine) == (set(), set())


@pytest.mark.parametrize(("offered", "errors"), [(2, set()), (1, {"gpu-lost"})])
def test_cards_are_counted_where_the_driver_gives_no_address(machine, offered, errors):
    add_cards(machine, "nvidia", (1, 2))
    settings = cards("nvidia", *range(offered))
    settings["properties"][EXTENSIONS] = icd.text("")
    machine.add_driver("nv", **settings)
    machine.add_driver("again", **settings)
    assert verdict(machine)[0] == errors


@pytest.mark.parametrize(
    ("vendor", "library", "expected"),
    [
        ("nvidia", None, ({"gpu-lost"}, set())),
        ("amd", None, (set(), {"gpu-without-driver"})),
        ("amd", "amdocl64", ({"gpu-lost"}, set())),
    ],
)
def test_a_laptops_card_behind_its_integrated_gpu(machine, vendor, library, expected):
    machine.add_gpu("intel", 1)
    machine.add_driver("igdrcl", **cards("intel", 1))
    machine.add_gpu(vendor, 2)
    if library:
        machine.add_driver(library, devices=0)
    assert verdict(machine) == expected


@pytest.mark.parametrize(("offered", "errors"), [((3, 4), set()), ((3,), {"gpu-lost"})])
def test_a_container_answers_only_for_its_own_cards(machine, offered, errors):
    machine.write("/.dockerenv")
    for bus in EIGHT:
        machine.add_gpu("nvidia", bus, has_node=bus in {3, 4})
    machine.add_driver("nv", **cards("nvidia", *offered))
    assert verdict(machine) == (errors, set())


@pytest.mark.parametrize(
    ("visible", "offered", "errors"),
    [
        ("2,5", (3, 6), set()),
        ("2,5", (3,), {"gpu-lost"}),
        ("GPU-a3a3", (3,), set()),
        ("NoDevFiles", (), set()),
    ],
)
def test_a_slurm_job_answers_only_for_its_own_cards(machine, visible, offered, errors):
    machine.env |= {"SLURM_JOB_ID": "7", "CUDA_VISIBLE_DEVICES": visible}
    add_cards(machine, "nvidia", EIGHT)
    machine.add_driver("cpu", properties={TYPE: icd.ulong(2)})
    machine.add_driver("nv", **cards("nvidia", *offered))
    assert verdict(machine) == (errors, set())


def test_a_card_that_the_user_hid_is_a_warning(machine):
    machine.env["CUDA_VISIBLE_DEVICES"] = "0"
    add_cards(machine, "nvidia", (1, 2))
    machine.add_driver("nv", **cards("nvidia", 1))
    assert verdict(machine) == (set(), {"gpu-hidden"})
    assert verdict(machine, "--strict")[0] == {"gpu-hidden"}


def test_a_card_passed_through_to_a_guest_is_nothing(machine):
    machine.add_gpu("nvidia", 1, kernel_driver="vfio-pci")
    machine.add_driver("other")
    assert verdict(machine) == (set(), set())
