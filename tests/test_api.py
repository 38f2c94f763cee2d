import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec.structs import replace

import clinfo_py

from . import icd
from .machine import PCI_BUS_INFO, cards


@pytest.fixture
def here(machine, monkeypatch):
    """This process on the test machine."""
    for name in os.environ.keys() - machine.env.keys():
        monkeypatch.delenv(name)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    return machine


def test_the_functions_return_what_the_commands_print(here):
    here.add_driver("pair", devices=2)
    report = clinfo_py.inspect("0:1")
    assert (
        clinfo_py.to_json(report).split('"host"')[1]
        == here.json("dump", "-d", "0:1").stdout.split('"host"')[1]
    )


def test_a_crash_is_a_finding_and_bad_arguments_raise(here):
    here.add_driver("bad", "crash at context")
    assert [finding.code for finding in clinfo_py.benchmark().errors] == ["driver-crashed"]
    with pytest.raises(clinfo_py.UsageError, match="banana"):
        clinfo_py.inspect("banana")


def test_devices_are_equal_wherever_they_are_listed(here):
    here.add_driver("rocm", **cards("amd", 1, 2))
    here.add_driver("mesa", **cards("amd", 1))
    here.add_driver("twins", devices=2, properties={0x102B: icd.text("same")})
    before = clinfo_py.inspect(summary=True)
    here.add_driver("rocm", **cards("amd", 2, 1))
    after = clinfo_py.inspect()
    assert set(before.devices) == set(after.devices)
    assert len(set(before.devices)) == 5
    twin = clinfo_py.select(before, "name:same").devices[1]
    assert clinfo_py.select(after, twin).devices == (twin,)


def test_slices_of_one_card_are_told_apart_by_uuid(here):
    settings = cards("nvidia", 1, 2)
    settings["properties"][1, PCI_BUS_INFO] = settings["properties"][0, PCI_BUS_INFO]
    here.add_driver("mig", **settings)
    first, second = clinfo_py.inspect().devices
    assert (first.pci_address == second.pci_address, first == second) == (True, False)


def test_calls_from_several_threads_leave_nothing_open(here):
    here.add_driver("one")
    with ThreadPoolExecutor() as pool:
        reports = list(pool.map(lambda _: clinfo_py.inspect(summary=True), range(4)))
    assert [report.exit_status for report in reports] == [0] * 4
    assert here.processes() == []


def test_a_check_without_a_device_has_not_passed_and_says_why(here):
    verdict = clinfo_py.check()
    assert (verdict.passed, [each.code for each in verdict.failures]) == (False, ["no-device"])


def test_reports_are_equal_only_if_all_that_they_hold_is(saved_check):
    report = clinfo_py.load(saved_check)
    assert report == clinfo_py.load(saved_check)
    for change in ({"status": "failed"}, {"measurements": {}}):
        changed = report.with_devices(lambda device, change=change: replace(device, **change))
        assert (changed == report, changed.devices == report.devices) == (False, True)


@pytest.mark.parametrize(
    ("name", "others"),
    [
        (
            "inspect",
            {"probe.benchmarking", "probe.trials", "rules.replay", "report.differences", "report.fleet"},
        ),
        ("stress", {"api.checking", "api.comparing"}),
        ("to_html", {"probe.machine"}),
    ],
)
def test_a_function_imports_nothing_that_only_others_need(name, others):
    script = f"import sys, clinfo_py; clinfo_py.{name}; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "clinfo_py.report" in imported
    assert not {f"clinfo_py.{each}" for each in others}.intersection(imported)
