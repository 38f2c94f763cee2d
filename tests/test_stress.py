"""`stress` on real runtimes, and on cards of the test driver that go wrong halfway."""

import json
import signal
import subprocess
import time

import pytest
from junitparser import JUnitXml
from prometheus_client.parser import text_string_to_metric_families

from . import icd, runtimes
from .machine import TYPE, Machine, address, cards

SMALL = ("--memory", "4M")
# A rate that other work on this machine does not move.
PACED = "pace 20000 from launch 1 of stress"
# A sensor's answers in turn: the first is from before the load.
COOL = {"temperature": 50, "slowdown_temperature": 90, "processes": 0}
POWER_CAP, HARDWARE_SLOWDOWN, THERMAL = 0x4, 0x8, 0x20


def add_cards(machine, *faults, sensors=({},)):
    buses = range(1, len(sensors) + 1)
    for bus in buses:
        machine.add_gpu("nvidia", bus)
    machine.add_driver("nv", PACED, *faults, **cards("nvidia", *buses))
    machine.add_nvml(*({"pci": address(bus)} | COOL | each for bus, each in zip(buses, sensors, strict=True)))


def outcomes(result):
    return [device["stress"]["outcome"] for device in result.devices]


def findings(result, severity):
    return {
        (each["subject"], each["code"]) for each in result.report["findings"] if each["severity"] == severity
    }


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_a_real_runtime_gives_the_hosts_results_to_the_bit(machine, runtime):
    machine.add_runtime(runtime)
    result = machine.json("stress", "--time", "0.3s", "--memory", "1M")
    (stress,) = (device["stress"] for device in result.devices)
    assert (result.status, stress["outcome"], stress["memory"]) == (0, "completed", 1 << 20), result
    assert min(stress["totals"][name] for name in ("operations", "memory_bytes", "link_bytes")) > 0
    assert result.stderr.startswith("info: 0:0: No temperature can be read")


def test_each_single_fault_is_found_once_with_its_place_and_bits(machine):
    faults = {
        "flip-last 32": ("float", 1),
        "flip-last 4": ("double", 0),
        "flip-last 8": ("local-memory", 0),
        "flip-last 24": ("result", 0),
        "flip-first 70001": ("memory", 0),
        "drop": ("launch", 0),
        "flip-upload": ("upload", None),
        "flip-download": ("download", None),
        "flip-newest 300000": ("held-memory", None),
    }
    add_cards(machine, *(f"{fault} from launch {8 + 3 * at} of stress" for at, fault in enumerate(faults)))
    result = machine.json("stress", "--time", "3.5", "--keep-going", *SMALL)
    stress = result.devices[0]["stress"]
    errors = {error["kind"]: error for error in stress["errors"]}
    assert {kind: error.get("work_group") for kind, error in errors.items()} == dict(faults.values()), result
    assert (result.status, stress["totals"]["errors"], stress["totals"]["seconds"] >= 3.5) == (1, 9, True)
    bits = {kind: error.get("bits") for kind, error in errors.items()}
    # The word that names the compute unit is checked through a sum, in which a bit may carry.
    assert (bits.pop("memory"), bits.pop("launch"), bits.pop("result")[0]) == ([13], None, 5)
    assert list(bits.values()) == [[5]] * 6
    assert errors["memory"]["address"] % (256 << 10) == 70000
    assert errors["held-memory"]["address"] == stress["memory"] - stress["held_memory"] + 300000
    assert {error["temperature"] for error in errors.values()} == {50}
    assert 0 < errors["float"]["time"] < errors["launch"]["time"] < errors["held-memory"]["time"]
    assert "work-group 1, failing bits 0x00000020, at 50 C" in result.finding("stress-wrong-data")["message"]


def test_each_failing_card_is_named_while_its_neighbour_finishes(machine):
    faults = ["flip-last 0", "hang", "vanish", "crash", "pace 60000"]
    add_cards(
        machine,
        *(f"{fault} from launch 14 of stress on {index}" for index, fault in enumerate(faults)),
        sensors=[{}] * 6,
    )
    result = machine.json("stress", "--time", "3", "--timeout", "15", *SMALL)
    assert outcomes(result) == ["wrong-data", "hung", "lost", "lost", "completed", "completed"], result
    assert findings(result, "error") == {
        ("0:0", "stress-wrong-data"),
        ("0:1", "stress-hung"),
        ("0:2", "stress-device-lost"),
        ("0:3", "stress-device-lost"),
        ("0:4", "stress-too-slow"),
    }
    assert result.devices[0]["stress"]["totals"]["seconds"] < 3


@pytest.mark.slow
def test_a_device_that_is_wrong_in_the_same_way_every_time_fails(machine):
    add_cards(machine, "rewrite -1.9f => -1.9000001f")
    result = machine.json("stress", "--time", "1m", *SMALL)
    assert {error["kind"] for error in result.devices[0]["stress"]["errors"]} == {"float", "double"}


@pytest.mark.slow
def test_sensors_stop_fail_warn_or_spare_the_right_card(machine):
    sensors = [
        {"temperature": [50, 60, 70, 86]},
        {"temperature": [50, 60, 70, 81], "slowdown_temperature": 80},
        {"memory_temperature": [60, 60, 60, 96], "memory_temperature_limit": 95},
        {"throttle_reasons": [0, 0, HARDWARE_SLOWDOWN]},
        {"throttle_reasons": [0, THERMAL], "pcie_replays": [3, 3, 5]},
        {"ecc_uncorrected": [0, 0, 1]},
        {"processes": 1},
        {"throttle_reasons": [0, POWER_CAP], "ecc_corrected": 7, "temperature": [50, 50, 99, 50]},
    ]
    add_cards(machine, sensors=sensors)
    result = machine.json("stress", "--time", "2.5", "--max-temperature", "85C", *SMALL)
    assert outcomes(result) == [*["too-hot"] * 3, *["completed"] * 3, "in-use", "completed"], result
    # Seven workers on a busy machine need not keep pace with each other.
    assert {each for each in findings(result, "error") if each[1] != "stress-too-slow"} == {
        ("0:0", "stress-too-hot"),
        ("0:1", "stress-too-hot"),
        ("0:2", "stress-too-hot"),
        ("0:3", "stress-slowdown"),
        ("0:5", "ecc-errors"),
        ("0:6", "stress-refused"),
    }
    assert {each for each in findings(result, "warning") if each[1] != "stress-rate-sagged"} == {
        ("0:4", "stress-throttled"),
        ("0:4", "corrected-errors-rose"),
    }
    assert "the chip was at 81 C, and its limit is 80 C" in result.stderr


def test_a_card_in_use_is_loaded_when_named_and_a_pipe_gets_lines(machine):
    add_cards(machine, sensors=[{"processes": 1, "power_mw": 699_000}])
    result = machine.run("stress", "--device", "0:0", "--time", "1.5", *SMALL)
    lines = result.stderr.splitlines()
    assert (result.status, "left: 0:0 " in lines[0], "50 C, 699 W" in lines[0]) == (0, True, True), result
    assert "not judged, as another process used the card" in result.stdout
    assert "does not reach tensor" in result.stdout


def test_a_terminal_gets_a_live_table_and_the_cpu_is_left_out_beside_a_card(machine):
    add_cards(machine)
    machine.add_driver("processor", properties={TYPE: icd.ulong(2)})
    shown = machine.on_terminal("stress", "--time", "1.5", *SMALL).stdout
    assert all(text in shown for text in (" left", "GFLOP/s", "█", "1 device,")), shown


def wait_for_load(process):
    while b" left: " not in (text := process.stderr.readline()):
        assert text


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_writes_what_it_has_and_passes_nowhere(machine, number):
    add_cards(machine)
    files = ("-o", "run.json", "--junit", "run.xml", "--prometheus", "run.prom")
    with machine.start("stress", "--time", "12", *SMALL, *files, stderr=subprocess.PIPE) as process:
        wait_for_load(process)
        process.send_signal(number)
        process.communicate()
    assert process.returncode == 128 + number
    stress = json.loads((machine.folder / "run.json").read_text())["platforms"][0]["devices"][0]["stress"]
    assert (stress["outcome"], bool(stress["samples"]), stress["totals"]["seconds"] < 12) == (
        "interrupted",
        True,
        True,
    )
    assert JUnitXml.fromfile(str(machine.folder / "run.xml")).failures
    assert "clinfo_py_stress_success 0.0" in (machine.folder / "run.prom").read_text()
    if number == signal.SIGTERM:
        for command in ("check --from run.json -d 0 -t gpu", "fleet run.json", "diff run.json run.json"):
            result = machine.json(*command.split())
            assert (result.status, "interrupted" in result.codes("error")) == (1, True), command


def test_killing_the_command_leaves_no_load_and_no_earlier_pass(machine, saved_check):
    add_cards(machine)
    (machine.folder / "run.json").write_bytes(saved_check.read_bytes())
    (machine.folder / "run.prom").write_text("clinfo_py_stress_success 1.0\n")
    files = ("-o", "run.json", "--prometheus", "run.prom")
    with machine.start("stress", "--time", "12", *SMALL, *files, stderr=subprocess.PIPE) as process:
        wait_for_load(process)
        process.kill()
    give_up = time.monotonic() + 5
    while machine.processes() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert machine.processes() == []
    assert machine.run("check", "--from", "run.json").status == 1
    assert (machine.folder / "run.prom").read_text() == ""


@pytest.mark.parametrize(
    "option",
    ["--time 0", "--time 31d", "--memory 4K", "--memory 80", "--memory 2T", "--max-temperature 185F"],
)
def test_a_bad_value_is_refused_before_any_load(machine, option):
    machine.add_driver("one")
    machine.run("stress", *option.split()).assert_refused(option.split()[0])


@pytest.fixture(scope="module")
def passed(tmp_path_factory, test_driver, cache):
    """The report of a run through the Python function, as JSON."""
    machine = Machine(tmp_path_factory.mktemp("stress"), test_driver, cache)
    add_cards(machine, sensors=[{"power_mw": 699_000, "core_clock_mhz": 1800}])
    code = "import clinfo_py as c; print(c.to_json(c.stress(time='1.5s', memory='4M')))"
    result = machine.execute("python", "-c", code)
    assert findings(result, "error") == set(), result
    return result.stdout


def save(machine, text, name, *, factor=1, **changes):
    report = json.loads(text)
    report["host"]["name"] = name
    report["findings"] = []
    stress = report["platforms"][0]["devices"][0]["stress"]
    stress["totals"]["operations"] *= factor
    stress |= {"first_rate": None} | changes
    (machine.folder / f"{name}.json").write_text(json.dumps(report))
    return f"{name}.json"


def test_the_series_holds_rate_and_sensors_and_marks_the_idle_steps(passed):
    stress = json.loads(passed)["platforms"][0]["devices"][0]["stress"]
    assert stress["totals"]["idle_steps"] >= 1
    assert stress["totals"]["loaded_seconds"] < stress["totals"]["seconds"]
    assert any(sample.get("rate") for sample in stress["samples"])
    assert stress["samples"][1]["health"] == {"temperature": 50, "power": 699, "core_clock": 1800}


def test_a_saved_run_is_judged_again_by_the_same_rules(machine, passed):
    good = machine.run("check", "--from", save(machine, passed, "good"), "--prometheus", "out.prom")
    assert (good.status, "stress ok" in good.stdout) == (0, True), good
    families = text_string_to_metric_families((machine.folder / "out.prom").read_text())
    assert {each.name: each.samples[0].value for each in families}["clinfo_py_stress_errors"] == 0
    sagged = machine.json("check", "--from", save(machine, passed, "sag", first_rate=1e12, last_rate=0.89e12))
    assert (sagged.status, sagged.codes("warning")) == (0, {"stress-rate-sagged"})
    braked = machine.json("check", "--from", save(machine, passed, "brake", throttled={"power-brake": 2}))
    assert braked.codes("error") == {"stress-slowdown"}


def test_fleet_and_diff_compare_the_rate_and_the_heat(machine, passed):
    files = [save(machine, passed, f"node{number}") for number in range(3)]
    assert machine.run("fleet", *files).status == 0
    files += [save(machine, passed, "slow", factor=0.8), save(machine, passed, "hot", highest_temperature=80)]
    assert findings(machine.json("fleet", *files), "warning") == {
        ("slow", "outlier"),
        ("hot", "health-outlier"),
    }
    assert machine.run("diff", "node0.json", "node1.json").status == 0
    assert "stress: " in (changed := machine.run("diff", "node0.json", "slow.json")).stdout
    assert (changed.status, "(-20%)" in changed.stdout) == (1, True)
