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


@pytest.mark.parametrize(
    ("settings", "code"),
    [({"kernel_driver": None}, "kernel-driver-missing"), ({"has_node": False}, "device-node-missing")],
)
def test_a_card_that_the_kernel_does_not_serve_fails_if_it_would_count_as_lost(machine, settings, code):
    machine.add_driver("cpu", properties={TYPE: icd.ulong(2)})
    machine.add_gpu("amd", 1, **settings)
    assert verdict(machine) == (set(), {code})
    machine.add_driver("amdocl64", devices=0)
    assert verdict(machine) == ({code}, set())
    assert verdict(machine, "--type", "cpu")[0] == set()
    machine.env["ROCR_VISIBLE_DEVICES"] = "none"
    assert verdict(machine)[0] == set()


def test_a_job_fails_on_a_node_whose_kernel_driver_is_gone(machine):
    machine.env["SLURM_JOB_ID"] = "7"
    machine.add_driver("cpu", properties={TYPE: icd.ulong(2)})
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    assert verdict(machine)[0] == {"kernel-driver-missing"}


def test_nobody_is_told_to_load_a_module_that_is_loaded(machine):
    machine.add_gpu("nvidia", 1)
    machine.add_gpu("nvidia", 2, kernel_driver=None)
    machine.add_driver("nv", **cards("nvidia", 1))
    assert verdict(machine)[0] == {"kernel-driver-missing"}
    assert "modprobe" not in machine.run("doctor").stdout


@pytest.mark.parametrize(
    ("selector", "errors"),
    [("0:0", set()), (address(1), set()), ("0:*", {"gpu-lost"}), ("name:card", {"gpu-lost"})],
)
def test_a_lost_card_fails_only_a_selection_that_could_mean_it(machine, selector, errors):
    add_cards(machine, "nvidia", (1, 2))
    machine.add_driver("nv", **cards("nvidia", 1))
    assert verdict(machine, "--device", selector, "--strict")[0] == errors


def test_the_devices_that_a_saved_report_left_out_are_not_lost(machine):
    add_cards(machine, "nvidia", (1, 2))
    machine.add_driver("nv", **cards("nvidia", 1, 2))
    machine.run("list", "--device", "0:*", "--type", "default", "-o", "one.json")
    replay = machine.json("list", "--from", "one.json")
    assert (len(replay.devices), replay.report["findings"]) == (1, [])


@pytest.mark.parametrize(
    ("vendor", "bus", "model", "library", "is_integrated"),
    [
        ("intel", 0, 0x9B41, "igdrcl", True),
        ("intel", 0, 0x56A0, "igdrcl", False),
        ("amd", 9, 0x164E, "amdocl64", True),
        ("amd", 9, 0x744C, "amdocl64", False),
    ],
)
def test_an_integrated_gpu_that_its_driver_leaves_out_fails_no_check(
    machine, vendor, bus, model, library, is_integrated
):
    machine.add_gpu("nvidia", 1)
    machine.add_driver("nv", **cards("nvidia", 1))
    machine.add_gpu(vendor, bus)
    machine.write(f"/sys/bus/pci/devices/{address(bus)}/device", hex(model))
    machine.add_driver(library, "error -1001 at load")
    assert verdict(machine, "--strict")[0] == (set() if is_integrated else {"gpu-lost"})
