"""What `stress` must notice although every result is right, and when its load must not go on."""

import json
import signal
import subprocess
import time

import pytest

from clinfo_py.probe.series import Series
from clinfo_py.report import Device, Health, Platform, Report
from clinfo_py.report.stress import Mix, Sample, Stress, Totals
from clinfo_py.rules.diagnosis import diagnose
from clinfo_py.rules.stress_plan import first_record, mix_for

from .hardware import serve, set_file
from .machine import Result
from .test_stress import PACED, SMALL, add_cards, findings, outcomes, wait_for_load


def test_a_fault_that_a_card_reports_only_under_load_fails_it(machine):
    add_cards(machine, sensors=[{"recovery_action": [0, 0, 1]}, {"unrepairable": [0, 1]}])
    result = machine.json("stress", "--time", "1", *SMALL)
    assert findings(result, "error") == {("0:0", "recovery-needed"), ("0:1", "memory-worn-out")}, result


def test_a_card_that_hangs_is_still_stopped_for_heat(machine):
    add_cards(machine, "hang from launch 10 of stress", sensors=[{"temperature": [50] * 9 + [99]}])
    assert outcomes(machine.json("stress", "--time", "3", "--timeout", "60", *SMALL)) == ["too-hot"]


def test_a_sensor_that_wakes_up_under_load_guards_the_card(machine):
    machine.add_gpu("amd", 1)
    serve(machine, "amd", 1, faults=[PACED])
    set_file(machine, 1, "hwmon/hwmon0/power1_cap", 100_000_000)
    options = ("--time", "12", "--max-temperature", "70", "-o", "run.json")
    with machine.start("stress", *options, *SMALL, stderr=subprocess.PIPE) as process:
        wait_for_load(process)
        set_file(machine, 1, "hwmon/hwmon0/temp1_input", 75_000)
        process.communicate()
    assert outcomes(Result(process.returncode, (machine.folder / "run.json").read_text(), "")) == ["too-hot"]


@pytest.mark.slow
def test_the_load_pauses_while_the_command_is_suspended(machine):
    add_cards(machine)
    with machine.start("stress", "--time", "6", *SMALL, "-o", "run.json", stderr=subprocess.PIPE) as process:
        wait_for_load(process)
        process.send_signal(signal.SIGSTOP)
        time.sleep(6)
        process.send_signal(signal.SIGCONT)
        process.communicate()
    stress = json.loads((machine.folder / "run.json").read_text())["platforms"][0]["devices"][0]["stress"]
    assert (process.returncode, stress["totals"]["seconds"] >= 6) == (0, True)
    # A load that had gone on would have ended before the command woke up, and have left two samples then.
    assert sum(sample["time"] > 6.5 for sample in stress["samples"]) > 2


def series_of(rates, visits=()):
    series = Series(len(rates))
    for second, rate in enumerate(rates, 1):
        series.add(Sample(second, rate, health=Health(processes=1 + (second in visits))))
    return series


def test_a_device_that_crawls_has_a_last_rate_and_a_stall():
    series = series_of([100.0] * 30 + ([None] * 14 + [1.0]) * 2)
    assert (series.first_rate, series.last_rate, series.longest_stall) == (100, 1, 14)


def test_only_a_long_visit_of_another_process_excuses_the_rates():
    brief = series_of([100.0] * 1160 + [50.0] * 40, visits=range(1161, 1201))
    assert (brief.is_shared, brief.last_rate) == (False, 100)
    assert series_of([100.0] * 1200, visits=range(100)).is_shared


def card(number, *, rate=100, seconds=60, memory=4 << 30, **changes):
    totals = Totals(seconds, seconds, operations=rate * seconds)
    stress = Stress(
        "completed",
        seconds,
        mix=Mix(32, 1, True, True),
        memory=memory,
        temperature_limit=90,
        totals=totals,
        **changes,
    )
    return Device(f"0:{number}", number, "card", ("gpu",), "ok", ordinal=number, stress=stress)


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ({"rate": 10, "memory": 256 << 20}, {"stress-too-slow"}),
        ({"memory": 256 << 20}, set()),
        ({"rate": 80, "seconds": 0.5}, set()),
        ({"longest_stall": 12}, {"stress-stalled"}),
    ],
)
def test_a_card_is_judged_beside_a_healthy_sibling(first, expected):
    report = Report(format_version=1, platforms=(Platform(0, "", devices=(card(0, **first), card(1))),))
    assert {each.code for each in diagnose(report).findings if each.code.startswith("stress")} == expected


def test_a_card_with_a_lowered_clock_does_the_same_work_as_its_sibling():
    units = {"CL_DEVICE_MAX_COMPUTE_UNITS": 132}
    health = Health(memory_bus_width=5120, memory_clock=2619)
    slow, fast = (
        Device(
            "0:0",
            0,
            "card",
            vendor_family="nvidia",
            health=health,
            properties=units | {"CL_DEVICE_MAX_CLOCK_FREQUENCY": clock},
        )
        for clock in (900, 1980)
    )
    assert mix_for(slow, [slow, fast]) == mix_for(fast, [fast]) != mix_for(slow, [slow])


def test_the_rates_of_a_card_under_two_drivers_at_once_are_not_judged():
    places = [("one", "0000:01:00.0"), ("two", "0000:01:00.0"), ("one", "0000:02:00.0")]
    chosen = [Device("0:0", 0, "card", platform=name, pci_address=address) for name, address in places]
    assert [first_record(each, chosen, 60, is_named=True).is_shared for each in chosen] == [True, True, False]
