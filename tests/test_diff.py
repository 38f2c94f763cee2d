import json

import pytest

from . import icd
from .machine import DRIVER_VERSION, EXTENSIONS, cards
from .nodes import Node


def changes(result):
    return [(change["kind"], change.get("name") or change["owner"]) for change in result.report["changes"]]


def test_order_and_time_are_no_difference(machine):
    machine.add_driver("first", **cards("amd", 1, 2))
    machine.add_driver("second", devices=2)
    machine.run("dump", "-o", "old.json")
    machine.add_driver("first", **cards("amd", 2, 1))
    for name, library in (("first", "second"), ("second", "first")):
        machine.register(name, f"{machine.folder}/lib{library}.so\n")
    result = machine.run("diff", "old.json")
    assert (result.status, result.stdout) == (0, "")
    machine.run("list", "-o", "list.json")
    assert machine.run("diff", "old.json", "list.json").status == 0


def test_what_an_upgrade_changed(machine):
    machine.add_driver("gpus", **cards("amd", 1, 2, 3))
    machine.run("dump", "-o", "old.json")
    settings = cards("amd", 4, 3, 2)
    settings["properties"][1, DRIVER_VERSION] = icd.text("2.0\n\x1b[0m")
    settings["properties"][1, EXTENSIONS] = icd.text(
        "cl_khr_device_uuid cl_khr_pci_bus_info cl_khr_fp64 cl_new"
    )
    machine.add_driver("gpus", "error -2 at context on 2", **settings)
    result = machine.run("diff", "old.json")
    assert result.status == 1
    assert result.stdout.splitlines() == [
        "removed: Device 0:0 amd card (0000:01:00.0)",
        "changed: Device 0:2 amd card: status: ok -> failed",
        "changed: Device 0:1 amd card: CL_DRIVER_VERSION: 1.0 -> 2.0\\n\\x1b[0m",
        "changed: Device 0:1 amd card: CL_DEVICE_EXTENSIONS: +cl_new",
        "added: Device 0:0 amd card (0000:04:00.0)",
    ]
    ignoring = machine.json("diff", "old.json", "--ignore", "driver-version", "--ignore", "CL_*_EXT*")
    assert [kind for kind, _ in changes(ignoring)] == ["removed", "status", "added"]


@pytest.mark.parametrize(
    ("factor", "tolerance", "status"), [(0.95, "10", 0), (0.8, "10", 1), (1.2, "10%", 1), (0.8, "25", 0)]
)
def test_a_measurement_differs_beyond_the_tolerance(machine, saved_check, factor, tolerance, status):
    report = json.loads(saved_check.read_text())
    device = report["platforms"][0]["devices"][0]
    device["measurements"]["copy"]["value"] *= factor
    device["health"]["temperature"] = 80
    result = machine.json(
        "diff", saved_check, "-", "--tolerance", tolerance, stdin=json.dumps(report).encode()
    )
    assert (result.status, changes(result)) == (status, [("measurement", "copy")] * status)


def test_the_live_side_is_measured_as_the_file_was(machine):
    machine.add_driver("one", "throttle 200000000")
    machine.run("bench", "--test", "h2d", "--size", "256K", "--time", "0.02", "-o", "old.json")
    machine.add_driver("one", "throttle 10000000")
    assert changes(machine.json("diff", "old.json")) == [("measurement", "h2d")]


@pytest.mark.parametrize(
    ("change", "line"),
    [
        (lambda node: node.cards[2].update(uuid="f" * 32), "replaced: Device 0:2"),
        (lambda node: node.cards[2]["health"].update(ecc_corrected=3), "ecc_corrected: 0 -> 3"),
        (lambda node: node.cards[2]["health"].update(throttling=["power-brake"]), "(hardware-slowdown)"),
        (lambda node: node.cards[2]["health"].update(ecc_uncorrected=1), "(ecc-errors)"),
        (
            lambda node: node.scale(2, 1e-4, ["copy"], size=16 << 20, flags=["cached"]),
            "copy: 3000 GB/s -> 0.3000",
        ),
        (
            lambda node: node.report["findings"].append(
                {"code": "driver-crashed", "severity": "error", "subject": "nv.icd", "message": "at exit"}
            ),
            "(driver-crashed)",
        ),
    ],
)
def test_two_files_differ_by_what_went_wrong_since(machine, saved_check, change, line):
    before, node = Node(saved_check).save(machine, "before.json"), Node(saved_check)
    change(node)
    after = node.save(machine, "after.json")
    result = machine.run("diff", before, after)
    assert (result.status, line in result.stdout + result.stderr) == (1, True), result
    assert machine.run("diff", after, after).status == 0


def test_the_live_side_runs_the_files_trials_on_the_files_devices(machine):
    machine.add_driver("pair", devices=2)
    machine.run("doctor", "--device", "0:1", "-o", "old.json")
    assert machine.run("diff", "old.json").status == 0
    machine.add_driver("pair", "idle-kernel", devices=2)
    assert changes(machine.json("diff", "old.json")) == [("status", "kernel")]


def test_redaction_is_no_replaced_card(machine, saved_check):
    before = Node(saved_check).save(machine)
    machine.run("dump", "--from", before, "--redact", "-o", "redacted.json")
    assert machine.run("diff", before, "redacted.json").status == 0
