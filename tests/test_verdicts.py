"""What `check` makes of like cards, baselines, software devices and saved verdicts."""

import json
from pathlib import Path

import pytest

from . import icd, runtimes
from .machine import COMMAND, COMPUTE_UNITS, MAX_ALLOCATION, NAME, address, cards
from .nodes import Node

RELEASED_CHECK = Path(__file__).parent / "reports/version-1-check.json"


def errors(machine, node, *arguments):
    result = machine.json("check", "--from", node.save(machine, "node.json"), *arguments)
    return {
        (each["code"], each["subject"]) for each in result.report["findings"] if each["severity"] == "error"
    }


@pytest.mark.parametrize(
    ("factor", "tests", "changes", "is_slow"),
    [
        (0.6, ["copy"], {}, True),
        (0.6, ["h2d"], {}, True),
        (0.75, ["copy", "h2d"], {}, False),
        (0.6, ["copy"], {"flags": ["busy"]}, False),
        (0.25, ["h2d"], {"limit": 16e9}, False),
        (1e-4, ["fill"], {"size": 16 << 20, "flags": ["cached"]}, True),
    ],
    ids=["memory", "link", "a little", "beside a job", "in a narrower slot", "so slow that its test shrank"],
)
def test_a_card_far_behind_its_siblings_fails(machine, saved_check, factor, tests, changes, is_slow):
    node = Node(saved_check).scale(2, factor, tests, **changes)
    assert errors(machine, node) == ({("slower-than-siblings", "0:2")} if is_slow else set())


def test_cards_of_one_model_are_compared_in_arithmetic_though_their_clocks_differ(machine, saved_check):
    node = Node(saved_check, count=2)
    for card, rate, peak in zip(node.cards, (80e12, 30e12), (101e12, 102e12), strict=True):
        card["measurements"]["fp32"] = {"value": rate, "unit": "FLOP/s", "verified": True, "limit": peak}
    assert errors(machine, node) == {("slower-than-siblings", "0:1")}


def test_most_cards_may_be_the_slow_ones_and_half_may_hang_off_the_far_socket(machine, saved_check):
    node = Node(saved_check).scale(0, 0.6, ["copy"]).scale(1, 0.6, ["copy"]).scale(2, 0.6, ["copy"])
    assert {subject for _, subject in errors(machine, node)} == {"0:0", "0:1", "0:2"}
    assert errors(machine, Node(saved_check).scale(0, 0.65, ["d2h"]).scale(1, 0.65, ["d2h"])) == set()


def test_a_slot_that_is_narrower_than_its_siblings_is_a_warning(machine, saved_check):
    node = Node(saved_check)
    for card in node.cards:
        card["health"] |= {"pcie_max_generation": 5, "pcie_max_width": 1 if card["number"] == 1 else 16}
    assert (errors(machine, node), errors(machine, node, "--strict")) == (set(), {("link-degraded", "0:1")})


def test_rates_beside_a_job_are_neither_compared_nor_a_baseline(machine, saved_check):
    busy = Node(saved_check, count=1).scale(0, 0.3, flags=["busy"])
    busy.cards[0]["health"]["processes"] = 1
    assert errors(machine, busy, "--baseline", Node(saved_check, count=1).save(machine)) == set()
    machine.run("check", "--from", saved_check, "--baseline", busy.save(machine)).assert_refused("idle")


def test_a_replay_does_not_pass_for_what_the_saved_run_left_out(machine):
    machine.add_driver("pair", devices=2)
    machine.run("bench", "--device", "0:0", "--time", "0.01", "-o", "one.json")
    assert machine.run("check", "--from", "one.json").status == 0
    for terms in (["--type", "gpu"], ["--require", "fp64"], ["--require", "cl_khr_fp64"]):
        assert machine.json("check", "--from", "one.json", *terms).codes("error") == {"not-tested"}


def test_a_smaller_slice_is_no_sibling(machine, saved_check):
    node = Node(saved_check).scale(2, 0.6)
    node.cards[2]["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"] = 2
    assert errors(machine, node) == set()


@pytest.mark.slow
def test_a_slow_card_is_measured_again_before_it_fails(machine):
    machine.add_driver("nv", "throttle 20000000 on 0", "throttle 60000000 on 1", **cards("nvidia", 1, 2))
    result = machine.json("check")
    assert (result.codes("error"), result.finding("slower-than-siblings")["subject"]) == (
        {"slower-than-siblings"},
        "0:0",
    )


def test_one_good_card_is_a_baseline_for_its_model(machine, saved_check):
    golden = Node(saved_check, 9, count=1)
    golden.cards[0]["pci_address"] = address(250)
    arguments = ("--baseline", golden.save(machine, "golden.json"))
    passed = machine.json("check", "--from", Node(saved_check).save(machine), *arguments)
    compared = [each for each in passed.report["findings"] if each["code"] == "baseline-compared"]
    assert (passed.status, len(compared)) == (0, 4)
    assert all("with 1 device of its model in the baseline of gpu009" in each["message"] for each in compared)
    assert errors(machine, Node(saved_check).scale(3, 0.8, ["read"]), *arguments) == {
        ("baseline-regression", "0:3")
    }
    mixed = Node(saved_check)
    mixed.cards[1]["name"] = "another model"
    assert errors(machine, mixed, *arguments) == {("baseline-measurement-missing", "0:1")}


def test_a_card_is_held_to_its_own_figures_before_its_models(machine, saved_check):
    baseline = Node(saved_check).scale(1, 0.8).save(machine, "own.json")
    assert errors(machine, Node(saved_check).scale(1, 0.8), "--baseline", baseline) == set()
    assert errors(machine, Node(saved_check, count=3), "--baseline", baseline) == {
        ("baseline-device-missing", address(4))
    }


@pytest.mark.parametrize("runtime", ["oclgrind", "rusticl"])
@pytest.mark.slow
def test_software_is_no_gpu_unless_it_is_named(machine, runtime):
    machine.add_runtime(runtime)
    machine.env["RUSTICL_DEVICE_TYPE"] = "gpu"
    result = machine.run("check", "--type", "gpu")
    assert (result.status, "(software)" in result.stdout) == (3, True)
    assert machine.run("check", "--type", "gpu", "--device", "0:0", "-o", "named.json").status == 0
    assert machine.json("check", "--from", "named.json", "--require", "type=gpu").codes("error") == {
        "requirement-failed"
    }


def test_pick_ranks_software_last(machine):
    properties = {(0, NAME): icd.text("llvmpipe (LLVM 15)"), (0, COMPUTE_UNITS): icd.uint(999)}
    machine.add_driver("pair", devices=2, properties=properties)
    assert machine.run("pick").stdout == "0:1\n"
    named = machine.run("pick", "-d", "0:0")
    assert (named.stdout, "software" in named.stderr) == ("0:0\n", True)


def test_strict_does_not_stick_to_a_saved_report(machine):
    machine.add_driver("good")
    machine.register("gone", "libgone.so\n")
    saved = machine.json("check", "--strict")
    assert (saved.status, saved.finding("library-missing")["raised_from"]) == (1, "warning")
    replays = ([], ["--require", "fp64"], ["--require", "fp64", "--strict"])
    statuses = [
        machine.run("check", "--from", "-", *each, stdin=saved.stdout.encode()).status for each in replays
    ]
    assert statuses == [1, 0, 1]


def test_a_released_check_is_judged_anew_and_says_what_it_never_tried(machine):
    stands = machine.json("check", "--from", RELEASED_CHECK)
    assert stands.codes("error") == {"gpu-lost", "throttled", "requirement-failed"}
    result = machine.run("check", "--from", RELEASED_CHECK, "--require", "fp64", "--device", "0:0")
    assert (result.status, "not tried: float, double" in result.stdout) == (0, True), result


def test_rules_run_on_a_saved_report(machine, saved_check):
    node = Node(saved_check)
    node.cards[1]["health"]["throttling"] = ["power-brake"]
    path = node.save(machine)
    for command in ("list", "dump", "pick"):
        assert "hardware-slowdown" in machine.json(command, "--from", path).codes("warning")
    assert errors(machine, node) == {("hardware-slowdown", "0:1")}
    assert errors(machine, node, "--device", "0:0", "--strict") == set()


def test_a_crash_at_exit_shows_although_sigchld_is_ignored(machine):
    machine.add_driver("good")
    ignoring = ("env", "--ignore-signal=CHLD", COMMAND, "list", "--json")
    assert machine.execute(*ignoring).status == 0
    machine.add_driver("bad", "crash at exit")
    assert "SIGSEGV" in machine.execute(*ignoring).finding("driver-crashed")["message"]


def test_under_oclgrind_its_device_is_the_one_checked(machine):
    machine.add_runtime("pocl")
    result = machine.execute(runtimes.tool("oclgrind"), COMMAND, "doctor", "--json")
    assert ([each["name"] for each in result.devices], result.status) == (["Oclgrind Simulator"], 0)
    assert (result.codes("warning"), result.codes("info")) == (set(), {"library-preloaded"})


def test_a_refused_allocation_is_a_warning_only_on_an_idle_card(machine):
    settings = cards("nvidia", 1)
    settings["properties"][MAX_ALLOCATION] = icd.ulong(24 << 20)
    machine.add_driver("nv", "lazy-allocation-limit 20000000", **settings)
    for processes, warnings in ((0, {"allocation-refused"}), (1, set())):
        machine.add_nvml({"pci": address(1), "processes": processes})
        result = machine.json("check")
        assert (result.status, result.codes("warning")) == (0, warnings)


def test_the_last_line_of_a_failure_holds_its_reason(machine, saved_check):
    result = machine.run("check", "--from", saved_check, "--min-devices", "8")
    assert result.stdout.splitlines()[-1].startswith(
        "Failed: host: Working physical devices: expected at least 8"
    )


def test_the_debug_log_has_each_call_and_leaves_the_output_alone(machine):
    machine.add_driver("one", "chatter 16 at context")
    machine.env["CLINFO_PY_DEBUG"] = "1"
    result = machine.json("list")
    assert all(text in result.stderr for text in ("Validate", "clCreateContext", "driver chatter"))
    assert json.loads(result.stdout)["findings"] == []
