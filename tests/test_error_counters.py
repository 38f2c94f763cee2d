"""A card's error counters, repairs and links. What a healthy card gathers in its life raises no alarm."""

import re

import pytest

from clinfo_py.catalogue.peaks import limit_of
from clinfo_py.host import sensors
from clinfo_py.report import Device, Health, Platform, Report, kinds
from clinfo_py.report.health import READINGS
from clinfo_py.rules.diagnosis import diagnose

from .hardware import add_instinct, problems, serve, serve_rocm, set_file
from .machine import address

AGED = {
    "pci": address(1),
    "temperature": 41,
    "memory_temperature": 50,
    "memory_temperature_limit": 95,
    "ecc_uncorrected": 0,
    "pcie_replays": 7,
    "remapped_rows": 8,
    "retired_pages": 62,
    "sram_uncorrected": 0,
    "recovery_action": 0,
    "inforom_status": 0,
    "nvlinks": 18,
    "nvlinks_up": 12,
    "fabric_state": 3,
    "power_limit_mw": 700000,
    "default_power_limit_mw": 700000,
}
# Each card of one machine has one fault, so that one run finds them all.
FAULTS = [
    ({"remap_failed": 1, "remap_pending": 1, "ecc_uncorrected": 2}, "memory-worn-out"),
    ({"remap_pending": 1}, "repair-pending"),
    ({"remapped_rows": 512}, "memory-worn-out"),
    ({"retired_pages": 63}, "memory-worn-out"),
    ({"retirement_pending": 1}, "repair-pending"),
    ({"repair_pending": 1}, "repair-pending"),
    ({"unrepairable": 1}, "memory-worn-out"),
    ({"sram_uncorrected": 1}, "ecc-errors"),
    ({"sram_threshold_exceeded": 1}, "memory-worn-out"),
    ({"recovery_action": 2}, "recovery-needed"),
    ({"inforom_status": 14}, "inforom-corrupt"),
    ({"memory_temperature": 95}, "overheated"),
    ({"nvlinks_up": 11}, "nvlink-down"),
    ({"nvlinks_up": 0}, "nvlink-down"),
    ({"fabric_state": 2}, "fabric-not-ready"),
    ({"power_limit_mw": 350000}, "power-limit-lowered"),
    ({"error": 15}, "gpu-off-bus"),
    ({}, None),
]


@pytest.fixture
def card(machine):
    machine.add_gpu("nvidia", 1)
    serve(machine, "nvidia", 1)
    return machine


def test_each_fault_of_a_card_is_one_finding(machine):
    serve(machine, "nvidia", *range(1, len(FAULTS) + 1))
    machine.add_nvml(*(AGED | fault | {"pci": address(bus)} for bus, (fault, _) in enumerate(FAULTS, 1)))
    found = sorted(
        (each["subject"], each["code"]) for each in problems(machine.json("dump", "--all", "--no-validate"))
    )
    assert found == sorted((f"0:{index}", code) for index, (_, code) in enumerate(FAULTS) if code)


def test_an_aged_card_passes_until_a_counter_rises_during_the_run(card):
    card.add_nvml(AGED)
    assert card.run("check", "--strict").status == 0
    card.add_nvml(AGED | {"pcie_replays": [7, 19]})
    result = card.json("check")
    assert (result.status, result.devices[0]["counter_rises"]) == (0, {"pcie_replays": 12})
    assert result.codes("warning") == {"corrected-errors-rose"}
    card.add_nvml(AGED | {"remapped_rows": [8, 9]})
    assert card.json("check").codes("error") == {"uncorrected-errors-rose"}


def test_nvml_that_does_not_start_is_said(card):
    assert card.json("dump").codes("info") == {"nvml-failed"}
    card.add_nvml(AGED | {"start_error": 18})
    assert card.json("dump").codes("warning") == {"nvml-failed"}


def test_a_card_whose_compute_mode_is_prohibited(card):
    serve(card, "nvidia", 1, faults=["error -2 at context"])
    card.add_nvml(AGED | {"compute_mode": 2})
    assert card.json("list").codes("error") == {"compute-prohibited"}


def test_mi300s_counters_and_bad_pages(machine):
    files = [
        {"aca_umc": "ue: 0\nce: 9\nde: 0", "gpu_vram_bad_pages": "0x00000001 : 0x00001000 : R\n" * 70},
        {"aca_umc": "ue: 7\nce: 0\nde: 3", "umc_err_count": "ue: 7\nce: 0"},
        {"aca_umc": "ue: 0\nce: 0\nde: 3"},
        {"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : P"},
        {"gpu_vram_bad_pages": "0x00000001 : 0x00001000 : F"},
    ]
    for bus, texts in enumerate(files, 1):
        folder = add_instinct(machine, 0, bus)
        for name, text in texts.items():
            machine.write(f"{folder}/ras/{name}", text)
    serve_rocm(machine, *((bus, 0) for bus in range(1, 6)))
    result = machine.json("dump")
    assert {each["subject"]: each["code"] for each in problems(result)} == {
        "0:1": "ecc-errors",
        "0:2": "ecc-deferred",
        "0:3": "repair-pending",
        "0:4": "memory-worn-out",
    }
    assert (result.devices[1]["health"]["ecc_uncorrected"], result.status) == (7, 1)


def test_an_arc_cards_power_comes_from_its_energy_counter(machine, monkeypatch):
    monkeypatch.setenv("CLINFO_PY_ROOT", str(machine.root))
    set_file(machine, 1, "hwmon/hwmon2/energy1_input", 0)
    set_file(machine, 1, "aer_dev_fatal", "DLP 2\nTOTAL_ERR_FATAL 2")
    counter = set_file(machine, 1, "hwmon/hwmon2/energy2_input", 5_000_000)
    monkeypatch.setattr(sensors.time, "sleep", lambda seconds: counter.write_text("6000000"))
    monkeypatch.setattr(sensors.time, "monotonic", lambda: int(counter.read_text()) / 50e6)
    card = sensors.Sensors(address(1))
    assert (card.power(), card.link_errors("nonfatal", "fatal")) == (50, 2)


@pytest.mark.parametrize(("c2c", "expected"), [(False, ["link-too-slow"]), (True, [])])
def test_the_pcie_link_of_a_card_on_nvlink_c2c_is_no_limit(c2c, expected):
    health = Health(pcie_width=1, pcie_max_width=16, pcie_max_generation=4, pcie_under_load=True, c2c=c2c)
    device = Device("0:0", 0, "card", ("gpu",), health=health)
    report = diagnose(Report(format_version=1, platforms=(Platform(0, "", devices=(device,)),)))
    assert ([each.code for each in report.findings], limit_of(device, "h2d") is None) == (expected, c2c)


def test_every_error_of_health_ends_with_what_to_do():
    alarmed = {row.alarm.kind for row in READINGS.values() if row.alarm}
    sick = {kind for rows in kinds.SECTIONS.values() for kind in rows if kind.second_reading}
    for kind in (*alarmed, *sick, kinds.UNCORRECTED_ERRORS_ROSE, kinds.GPU_OFF_BUS):
        assert re.search("reset|reboot|reseat|replace", kind.advice.rpartition(". ")[2], re.I), kind.code
