import pytest

from . import icd
from .machine import MEMORY, address, cards

GIB = 1 << 30
IDLE = {
    "pci": address(1),
    "temperature": 41,
    "memory_used": 0,
    "memory_total": GIB,
    "utilization": 0,
    "power_mw": 71500,
    "throttle_reasons": 1,
    "ecc_uncorrected": 0,
    "pcie_generation": 5,
    "pcie_max_generation": 5,
    "pcie_width": 16,
    "pcie_max_width": 16,
    "processes": 0,
    "display_active": 0,
}


def add_card(machine, *faults, **readings):
    if not machine.root.joinpath("dev").exists():
        machine.add_gpu("nvidia", 1)
    machine.add_driver("nv", *faults, **cards("nvidia", 1))
    machine.add_nvml(IDLE | readings)


def test_nvml_is_matched_by_address_and_what_it_lacks_is_absent(machine):
    machine.add_driver("nv", **cards("nvidia", 2, 1, 3))
    machine.add_nvml(IDLE, {"pci": address(2), "temperature": 60})
    second, first, unknown = (device["health"] for device in machine.json("dump").devices)
    assert (second, unknown) == ({"temperature": 60}, {})
    assert (first["temperature"], first["power"], first["throttling"], first["ecc_uncorrected"]) == (
        41,
        71.5,
        [],
        0,
    )
    assert {"Power: 71.5 W", "Memory used: 0 B of 1 GiB"} <= set(machine.run("dump").stdout.splitlines())


def test_sysfs_gives_an_amd_cards_health_and_the_link_at_its_slot(machine):
    port = "/sys/devices/pci0000:00/0000:00:01.1"
    card = f"{port}/0000:0a:00.0/0000:0b:00.0/{address(1)}"
    files = {
        port: {"vendor": "0x1022", "max_link_speed": "8.0 GT/s PCIe", "max_link_width": 16},
        f"{port}/0000:0a:00.0": {
            "vendor": "0x1002",
            "max_link_speed": "16.0 GT/s PCIe",
            "max_link_width": 16,
            "current_link_speed": "8.0 GT/s PCIe",
            "current_link_width": 4,
        },
        f"{port}/0000:0a:00.0/0000:0b:00.0": {"vendor": "0x1002"},
        card: {
            "vendor": "0x1002",
            "current_link_width": 16,
            "gpu_busy_percent": 3,
            "hwmon/hwmon4/temp1_input": 52000,
            "hwmon/hwmon4/power1_average": "garbage",
            "ras/umc_err_count": "ue: 0\nce: 2",
        },
    }
    for folder, values in files.items():
        for name, value in values.items():
            machine.write(f"{folder}/{name}", value)
    devices = machine.write("/sys/bus/pci/devices/other/class").parent.parent
    (devices / address(1)).symlink_to(machine.root / card[1:])
    machine.add_driver("rocm", **cards("amd", 1))
    result = machine.json("check")
    assert result.devices[0]["health"] == {
        "temperature": 52,
        "utilization": 3,
        "ecc_corrected": 2,
        "ecc_uncorrected": 0,
        "pcie_generation": 3,
        "pcie_max_generation": 3,
        "pcie_width": 4,
        "pcie_max_width": 16,
        "pcie_under_load": True,
    }
    assert (result.status, result.codes("error")) == (1, {"link-too-slow"})


@pytest.mark.parametrize(
    ("readings", "errors", "warnings"),
    [
        ({}, set(), set()),
        ({"ecc_uncorrected": 1}, {"ecc-errors"}, set()),
        ({"ecc_corrected": 9, "throttle_reasons": 4}, set(), set()),
        ({"throttle_reasons": 0x20}, set(), {"throttled"}),
        *(({"throttle_reasons": bit}, {"hardware-slowdown"}, set()) for bit in (0x8, 0x40, 0x80)),
        ({"temperature": 83, "slowdown_temperature": 84}, set(), set()),
        ({"temperature": 84, "slowdown_temperature": 84}, {"overheated"}, set()),
        ({"pcie_generation": 4}, set(), {"link-degraded"}),
        ({"pcie_generation": 3}, {"link-too-slow"}, set()),
        ({"pcie_generation": 4, "pcie_width": 8}, {"link-too-slow"}, set()),
        ({"bus_width": 6016, "memory_clock_mhz": 3201}, {"slow-memory"}, set()),
        # The third value is the second reading: the first two are before and after the tests.
        ({"throttle_reasons": [8, 8, 1]}, set(), set()),
        ({"throttle_reasons": [1, 8, 8]}, {"hardware-slowdown"}, set()),
        ({"pcie_generation": [1, 1, 5]}, set(), set()),
        ({"temperature": [41, 255, 42], "slowdown_temperature": 84}, set(), set()),
        ({"bus_width": 6016, "memory_clock_mhz": 3201, "processes": [0, 0, 1]}, set(), set()),
    ],
)
def test_degradation_shows_without_a_baseline(machine, readings, errors, warnings):
    add_card(machine, **readings)
    result = machine.json("check", "--require", "temperature<85")
    assert (result.codes("error"), result.codes("warning")) == (errors, warnings)


def test_an_idle_link_raises_no_alarm(machine):
    add_card(machine, pcie_generation=1)
    assert machine.json("dump").report["findings"] == []


def test_a_card_in_use_has_its_data_checked_and_its_rates_left_unjudged(machine):
    add_card(
        machine, processes=1, utilization=99, memory_used=GIB // 2, bus_width=6016, memory_clock_mhz=3201
    )
    result = machine.run("check", "--strict")
    assert (result.status, "bandwidth ok" in result.stdout, "rates were not judged" in result.stdout) == (
        0,
        True,
        True,
    )
    add_card(machine, "stuck-bit 0x100000 3", processes=1, memory_used=4 << 20)
    assert machine.json("check").codes("error") == {"wrong-data"}


@pytest.mark.parametrize(
    "readings", [{"compute_mode": 3}, {"memory_used": GIB - (1 << 20)}], ids=["exclusive", "full"]
)
def test_a_card_that_another_process_holds_counts_only_with_allow_busy(machine, readings):
    add_card(machine, "error -2 at context", processes=1, **readings)
    listed = machine.json("list")
    assert (listed.devices[0]["status"], listed.status) == ("busy", 0)
    assert machine.json("check", "--min-devices", "1").codes("error") == {"device-busy", "too-few-devices"}
    allowed = machine.run(
        "check", "--min-devices", "1", "--allow-busy", "--strict", "--require", "copy>1GB/s"
    )
    assert (allowed.status, "1 busy and not tested" in allowed.stdout) == (0, True), allowed
    assert machine.json("check", "--allow-busy", "--memory").codes("error") == {"not-tested"}


@pytest.mark.parametrize("fault", ["allocation-limit 100000", "error -6 at context"])
def test_a_card_that_an_unseen_job_has_filled_is_busy_and_not_broken(machine, fault):
    add_card(machine, fault, memory_used=GIB - (1 << 20))
    assert machine.json("check").codes("error") == {"device-busy"}
    assert machine.run("check", "--allow-busy").status == 0
    assert machine.run("bench").status == 1


def test_an_exclusive_card_that_nobody_holds_has_failed(machine):
    add_card(machine, "error -2 at context", compute_mode=3)
    result = machine.json("check", "--allow-busy")
    assert (result.devices[0]["status"], result.status) == ("failed", 1)


@pytest.mark.parametrize(("display", "share"), [(0, 0.9), (1, 0.25)])
def test_most_of_the_memory_is_tested_only_on_an_idle_card_without_a_display(machine, display, share):
    settings = cards("nvidia", 1)
    settings["properties"][MEMORY] = icd.ulong(16 << 20)
    machine.add_driver("nv", **settings)
    machine.add_nvml(IDLE | {"display_active": display})
    size = machine.json("check", "--memory").devices[0]["trials"]["memory"]["size"]
    assert size == pytest.approx(share * (16 << 20), abs=4096)


@pytest.mark.parametrize(("fault", "code"), [("hang", "driver-hung"), ("crash", "driver-crashed")])
def test_nvml_is_held_to_a_deadline_like_any_driver(machine, fault, code):
    machine.add_driver("nv", **cards("nvidia", 1))
    machine.add_nvml(IDLE, fault=fault)
    machine.add_gpu("nvidia", 1)
    result = machine.json("dump", "--timeout", "1")
    assert len(result.report["findings"]) == 1
    assert ("nvmlInit" in result.finding(code)["message"], result.devices[0]["status"]) == (True, "ok")
