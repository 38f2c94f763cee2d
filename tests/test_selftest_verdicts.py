"""What becomes of the self-test's results: in `diff`, in `fleet`, and when a fault does not come back."""

import json

import pytest

from clinfo_py import Device
from clinfo_py.probe.faults import Fault
from clinfo_py.probe.selftest.isolation import CaseRunner
from clinfo_py.protocol import CaseSet, SelftestSettings
from clinfo_py.report.selftest_results import CaseResult


def group(*cases, wrong=1, kind="wrong-result", **fields):
    failures = [
        {"case": each, "kind": kind, "wrong": wrong, "compared": 99, "again": "same"} for each in cases
    ]
    return {"passed": 9, "failed": len(cases), "failures": failures, **fields}


@pytest.fixture
def saved(machine, saved_check):
    """A function that saves the check of a node with these groups, and returns the file's name."""

    def save(name, **groups):
        report = json.loads(saved_check.read_text()) | {"host": {"name": name}}
        report["platforms"][0]["devices"][0]["selftest"] = groups
        (machine.folder / f"{name}.json").write_text(json.dumps(report))
        return f"{name}.json"

    return save


@pytest.mark.parametrize(
    ("after", "words"),
    [
        (group("sin", "cos", seed=7), "on other inputs: now fails: cos"),
        (group("sin", "cos", stopped="the deadline", untested=1), "now fails: cos"),
        (group("sin", wrong=50), "sin: 1 of 99 wrong -> 50 of 99 wrong"),
        (group("sin", kind="crash"), "sin: 1 of 99 wrong -> crash"),
    ],
)
def test_a_known_failure_hides_no_new_one_from_diff(machine, saved, after, words):
    result = machine.run("diff", saved("a", math=group("sin")), saved("b", math=after))
    assert (result.status, words in result.stdout) == (1, True), result


def test_diff_calls_nothing_mended_that_another_seed_missed(machine, saved):
    before, after = group("sin", "cos"), group("sin", seed=7)
    assert machine.run("diff", saved("a", math=before), saved("b", math=after)).status == 0


def findings(machine, code, *files):
    found = machine.json("fleet", *files).report["findings"]
    return {each["subject"]: each["message"] for each in found if each["code"] == code}


def test_fleet_names_the_node_that_left_out_a_group(machine, saved):
    both = {"math": group(), "atomics": group()}
    files = saved("a", **both), saved("b", **both), saved("c", atomics=group()), saved("d")
    found = findings(machine, "not-tested", *files)
    assert (list(found), "of math was" in found["c"], "atomics, math" in found["d"]) == (
        ["c", "d"],
        True,
        True,
    )


def test_fleet_drains_a_node_whose_report_counts_failures_and_names_none(machine, saved):
    result = machine.json("fleet", saved("a", math=group()), saved("b", math=group(failed=2)))
    assert (result.status, result.report["drain"]) == (1, "b")


def test_fleet_blames_no_node_for_a_case_that_most_fail(machine, saved):
    cases = {"a": ["sin"], "b": ["sin", "cos"], "c": ["sin", "cos", "tan"]}
    files = [saved(name, math=group(*failed)) for name, failed in cases.items()]
    found = findings(machine, "selftest-differs", *files)
    assert found == {"c": "0:0: math fails 1 case that like devices pass: tan."}


class FaultyOnce:
    """A worker whose first run of cases ends in a fault."""

    is_connected = True

    def __init__(self, fault):
        self._faults = [fault]

    def kill(self):
        pass

    def stream(self, task, keep, full_timeout):
        if self._faults:
            raise self._faults.pop()
        for name in task.wanted:
            keep(CaseResult(name))


@pytest.mark.parametrize("names", [["sin"], ["sin", "cos"]])
@pytest.mark.parametrize(
    ("kind", "is_out_of_memory", "fails"),
    [("refused", False, True), ("refused", True, False), ("hung", False, False)],
)
def test_a_fault_that_comes_once_leaves_a_trace(names, kind, is_out_of_memory, fails):
    fault = Fault(kind, "it broke", function="clWaitForEvents", is_out_of_memory=is_out_of_memory)
    runner = CaseRunner(FaultyOnce(fault), Device("0:0", 0, "device"), SelftestSettings(0, 0, 0, ""), print)
    outcomes = []
    runner.run(CaseSet("math", tuple((name,) for name in names), 0), lambda each: not outcomes.append(each))
    seconds = [each.result.failure.again for each in outcomes if each.result.failure]
    assert (seconds, len(runner.take_retried())) == ((["passed"], 0) if fails else ([], 1))
