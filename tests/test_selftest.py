"""The command `selftest`. Tests that need its slower groups are in tests/miscompilations."""

import json
import sys

import pytest
from junitparser import JUnitXml

from . import icd
from .machine import COMPILER, NAME

# The quickest group, and a miscompilation that it meets.
QUICK = "atomics"
WRONG_XOR = "rewrite atomic_xor( => atomic_or("


def results(result, group=QUICK):
    return result.devices[0]["selftest"][group]


def failures(result, group=QUICK):
    return {each["case"]: each for each in results(result, group)["failures"]}


def run_script(machine, failure, *options):
    return machine.execute(sys.executable, failure["reproducer"], *options)


def test_a_sound_driver_passes_and_gives_the_same_report_each_time(machine):
    machine.add_driver("one")
    first, second = (machine.json("selftest", "--test", QUICK.upper()) for _ in range(2))
    assert (first.status, list(first.devices[0]["selftest"])) == (0, [QUICK]), first
    assert results(first) == results(second)
    assert (results(first)["passed"] > 40, results(first)["skipped"] > 0) == (True, True)
    assert results(first)["skipped"] == sum(results(first)["skips"].values())


def test_the_first_screen_has_a_line_for_each_group_and_device(machine):
    machine.add_driver("one", f"{WRONG_XOR} on 1", devices=2)
    result = machine.run("selftest", "--test", QUICK)
    heads = [line.split()[:2] for line in result.stdout.splitlines()[:4]]
    assert heads == [["0:0", "one"], ["PASS", QUICK], ["0:1", "one"], ["FAIL", QUICK]], result
    assert (result.status, result.stdout.splitlines()[-1].split()[0]) == (1, "Failed:")


def test_a_terminal_sees_progress(machine):
    machine.add_driver("one", "sleep 300 at build")
    assert (
        " cases, 0 failed; now atomics"
        in machine.on_terminal("selftest", "--test", QUICK, columns=120).stdout
    )


@pytest.mark.parametrize(
    "name", ['x"""\nopen("planted", "w")\n\'#', f"coding:unicode_escape {'x' * 40} \\nopen('planted','w')#"]
)
@pytest.mark.slow
def test_a_drivers_text_stays_text_in_a_script(machine, name):
    machine.add_driver("one", WRONG_XOR, properties={0x102B: icd.text(name)})
    failure, *_ = failures(machine.json("selftest", "--test", QUICK, "--reproducers", ".")).values()
    assert "WRONG" in run_script(machine, failure).stderr
    assert not (machine.folder / "planted").exists()


@pytest.mark.slow
def test_a_script_that_was_edited_is_kept_and_one_on_another_device_says_so(machine):
    machine.add_driver("one", WRONG_XOR)
    arguments, case = ("selftest", "--test", QUICK, "--reproducers", "scripts"), "atomic_xor on global int"
    first = failures(machine.json(*arguments))
    assert "cells[0] = " in first[case]["input"]
    (machine.folder / first[case]["reproducer"]).write_text("edited")
    second = failures(machine.json(*arguments))
    assert (machine.folder / first[case]["reproducer"]).read_text() == "edited"
    assert [name for name in first if first[name] != second[name]] == [case]
    machine.add_driver("one", properties={NAME: icd.text("other")})
    assert "one device 0 is missing" in run_script(machine, second[case]).stdout


@pytest.mark.slow
def test_a_program_that_builds_only_in_parts_is_told_of(machine):
    machine.add_driver("one", r"substitute \}([[:space:]]+/\* Each work-item does one operation) => }}\1")
    result = machine.json("selftest", "--test", QUICK)
    assert (result.status, results(result)["failed"]) == (0, 0), result
    assert "clBuildProgram" in result.finding("selftest-retried")["evidence"][0]


def test_the_seed_changes_the_inputs(machine):
    machine.add_driver("one", WRONG_XOR)
    usual, other = (machine.json("selftest", "--test", QUICK, *seed) for seed in ([], ["--seed", "7"]))
    assert (results(usual)["seed"], results(other)["seed"]) == (0, 7)
    assert failures(usual).keys() == failures(other).keys()
    assert failures(usual) != failures(other)


def test_results_that_go_wrong_by_chance_are_called_unstable(machine):
    machine.add_driver("one", "corrupt read 10%")
    result = machine.json("selftest", "--test", QUICK)
    assert "selftest-unstable" in result.codes("error"), result
    assert {each["again"] for each in failures(result).values()} <= {"passed", "different"}


@pytest.mark.parametrize(
    "settings", [{"faults": ["error -6 at context"]}, {"faults": ["crash at build"]}, {COMPILER: icd.uint(0)}]
)
def test_a_device_that_cannot_run_the_cases_does_not_pass(machine, settings):
    properties = {key: value for key, value in settings.items() if key != "faults"}
    machine.add_driver("one", *settings.get("faults", ()), properties=properties)
    result = machine.json("selftest", "--test", QUICK)
    assert (result.status, results(result)["passed"], results(result)["untested"] > 0) == (1, 0, True)
    assert "selftest-unfinished" in result.codes("error")


def test_without_a_device_the_status_is_3(machine):
    assert machine.run("selftest").status == 3


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--test", "maths"], ["maths", "Did you mean math"]),
        (["--seed", "-1"], ["--seed"]),
        (["--seed", "9" * 20], ["--seed"]),
        (["--exhaustive", "--test", "memory"], ["--exhaustive", "math"]),
        (["--reproducers", "/dev/null"], ["--reproducers", "file"]),
        (["--reproducers", ""], ["--reproducers"]),
    ],
)
def test_bad_options_are_refused(machine, arguments, words):
    machine.run("selftest", *arguments).assert_refused(*words)


def test_junit_has_a_case_for_each_failure_and_each_group_that_passed(machine):
    machine.add_driver("one", f"{WRONG_XOR} on 0", devices=2)
    result = machine.json("selftest", "--test", QUICK, "--junit", "out.xml")
    (suite,) = JUnitXml.fromfile(str(machine.folder / "out.xml"))
    assert {case.name.split(": ", 2)[2] for case in suite if case.result} == set(failures(result))
    assert f"0:1 one device 1: {QUICK}" in {case.name for case in suite if case.is_passed}


@pytest.mark.slow
def test_diff_names_the_cases_that_began_to_fail(machine):
    machine.add_driver("one")
    machine.run("selftest", "--test", QUICK, "--seed", "3", "-o", "before.json")
    assert machine.run("diff", "before.json").status == 0
    machine.add_driver("one", WRONG_XOR)
    after = machine.json("selftest", "--test", QUICK, "--seed", "3")
    (machine.folder / "after.json").write_text(after.stdout)
    for newer in (["after.json"], []):
        (change,) = machine.json("diff", "before.json", *newer).report["changes"]
        assert (change["name"], set(change["gained"])) == (f"selftest {QUICK}", set(failures(after)))
    assert "no longer fails: " in machine.run("diff", "after.json", "before.json").stdout


@pytest.mark.slow
def test_fleet_names_the_node_that_fails_more_than_its_peers(machine):
    machine.add_driver("one", WRONG_XOR)
    usual = machine.json("selftest", "--test", QUICK).report
    machine.add_driver("one", WRONG_XOR, "rewrite atomic_and( => atomic_or(")
    odd = machine.json("selftest", "--test", QUICK).report
    (machine.folder / "reports").mkdir()
    for name, report in {"n1": usual, "n2": odd, "n3": usual}.items():
        (machine.folder / f"reports/{name}.json").write_text(json.dumps(report | {"host": {"name": name}}))
    fleet = machine.json("fleet", "reports").report
    found = {(each["code"], each["subject"]) for each in fleet["findings"]}
    assert found == {("selftest-differs", "n2"), *(("selftest-failed", f"n{number}") for number in (1, 2, 3))}
    assert fleet["tested"] == 3


def test_a_saved_check_without_the_selftest_does_not_pass_for_one(machine, saved_check):
    result = machine.json("check", "--selftest", "--from", saved_check)
    assert (result.status, result.codes("error")) == (1, {"not-tested"})


def test_a_folder_that_takes_no_script_is_refused_before_any_work(machine):
    machine.run("selftest", "--reproducers", "/proc").assert_refused("'/proc' cannot be written")
