"""bench, doctor, selftest and stress show a saved run again, and pass nothing that the file lacks."""

import json

import pytest

import clinfo_py

from . import icd
from .machine import MEMORY, Machine, cards

RUNS = {
    "bench": ("--test", "copy,h2d", "--sweep", "--size", "64K"),
    "doctor": (),
    "selftest": ("--test", "atomics", "--device", "0:0"),
    "stress": ("--time", "1", "--memory", "1M"),
}
FUNCTIONS = {
    "bench": clinfo_py.benchmark,
    "doctor": clinfo_py.doctor,
    "selftest": clinfo_py.selftest,
    "stress": clinfo_py.stress,
}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, test_driver, cache):
    """A machine that has saved a run of each command, and has lost its driver since."""
    machine = Machine(tmp_path_factory.mktemp("runs"), test_driver, cache)
    settings = cards("nvidia", 1, 2)
    settings["properties"] |= {MEMORY: icd.ulong(64 << 20)}
    machine.add_driver("nv", **settings)
    machine.statuses = {
        command: machine.run(command, *options, "-o", f"{command}.json").status
        for command, options in (RUNS | {"list": ()}).items()
    }
    (machine.vendors / "nv.icd").unlink()
    return machine


@pytest.mark.parametrize("command", RUNS)
@pytest.mark.slow
def test_a_saved_run_comes_back_with_its_results_and_status(recorded, command):
    saved = json.loads((recorded.folder / f"{command}.json").read_text())
    result = recorded.json(command, "--from", f"{command}.json")
    *findings, note = result.report["findings"]
    assert (result.status, note["code"]) == (recorded.statuses[command], "replayed")
    assert result.report | {"findings": findings} == saved


@pytest.mark.parametrize("command", RUNS)
def test_a_report_without_the_results_fails(recorded, command):
    result = recorded.run(command, "--from", "list.json")
    told = result.stdout + result.stderr
    assert (result.status, "not-tested" in told) == (1, True)
    assert not any(word in told for word in ("All clear", "Passed", "PASS"))


@pytest.mark.parametrize("command", RUNS)
def test_a_capture_of_clinfo_fails(tmp_path, command):
    device = {"CL_DEVICE_NAME": "card", "CL_DEVICE_TYPE": {"raw": 4, "type": ["CL_DEVICE_TYPE_GPU"]}}
    capture = {"platforms": [{"CL_PLATFORM_NAME": "one"}], "devices": [{"online": [device]}]}
    (tmp_path / "capture.json").write_text(json.dumps(capture))
    report = FUNCTIONS[command](source=tmp_path / "capture.json")
    assert [(each.subject, each.code) for each in report.failures] == [("0:0", "not-tested")]


def test_a_selection_narrows_the_run_but_cannot_widen_it(recorded):
    assert [each.id for each in clinfo_py.stress("0:1", source=recorded.folder / "stress.json").devices] == [
        "0:1"
    ]
    assert clinfo_py.doctor(types="cpu", source=recorded.folder / "doctor.json").exit_status == 3
    widened = clinfo_py.selftest("0:*", source=recorded.folder / "selftest.json")
    assert [each.code for each in widened.failures] == ["not-tested"]


def test_wrong_data_in_the_file_fails_again(recorded):
    saved = json.loads((recorded.folder / "stress.json").read_text())
    saved["platforms"][0]["devices"][1]["stress"]["outcome"] = "wrong-data"
    result = recorded.run("stress", "--from", "-", "--junit", "a.xml", stdin=json.dumps(saved).encode())
    assert (result.status, result.stdout.splitlines()[-1].startswith("Failed")) == (1, True)
    assert "stress-wrong-data" in (recorded.folder / "a.xml").read_text()


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("bench", {"tests": "copy"}),
        ("bench", {"size": "1M"}),
        ("bench", {"time": 1}),
        ("selftest", {"seed": 0}),
        ("selftest", {"exhaustive": True}),
        ("selftest", {"reproducers": "faults"}),
        ("stress", {"time": 60}),
        ("stress", {"max_temperature": 80}),
        ("stress", {"keep_going": True}),
    ],
)
def test_an_option_that_steers_a_run_is_refused(command, option):
    with pytest.raises(clinfo_py.UsageError, match="needs a live run"):
        FUNCTIONS[command](source="unread.json", **option)


def test_a_plot_needs_a_saved_sweep(recorded, saved_check):
    recorded.run("bench", "--from", saved_check, "--plot", "a.svg").assert_refused("no sweep")
