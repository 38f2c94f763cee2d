"""How `selftest` treats a faulty compiler, in the groups that take too long to build for `make test`."""

import sys

import pytest

from .. import icd, runtimes
from ..machine import EXTENSIONS, Result
from ..test_selftest import QUICK, failures, results, run_script

ROTATE = "rotate(a, b) on ushort"
WRONG_ROTATE = r"substitute (ushort4 \*r = [^;]*;[[:space:]]*\*r = rotate\(a, b)\) => \1 & (ushort)7)"


@pytest.fixture(autouse=True)
def patient_and_sound(machine, monkeypatch):
    machine.env |= runtimes.sound_pocl_variables()
    monkeypatch.setattr("tests.machine.PATIENCE", 900)


def test_a_wrong_result_is_described_and_its_script_shows_it(machine):
    machine.add_driver("one", WRONG_ROTATE, "only-when-optimising")
    result = machine.json("selftest", "--test", "integers", "--reproducers", "scripts/new")
    assert (result.status, list(failures(result, "integers"))) == (1, [ROTATE]), result
    failure = failures(result, "integers")[ROTATE]
    a, b = (int(each.split()[2]) for each in failure["input"].split(", "))
    assert int(failure["expected"].split()[0]) == (a << b % 16 | a >> 16 - b % 16) & 0xFFFF
    assert failure["found"] != failure["expected"]
    assert (failure["widths"], failure["again"], failure["unoptimised"]) == ([4], "same", "passed")
    assert ROTATE in result.finding("selftest-failed")["message"]
    # This fault does not show in a kernel of that one expression, so the script holds the whole program.
    assert run_script(machine, failure).status == 1
    assert run_script(machine, failure, "-cl-opt-disable").status == 0


def test_a_script_is_small_needs_no_clinfo_py_and_passes_on_a_mended_driver(machine):
    machine.add_driver("one", "rewrite rhadd(a, b) => hadd(a, b)")
    result = machine.json("selftest", "--test", "integers", "--reproducers", "scripts")
    failure = failures(result, "integers")["rhadd(a, b) on int"]
    script = (machine.folder / failure["reproducer"]).read_text()
    assert (failure["unoptimised"], len(script.splitlines()) < 90, "clinfo_py" in script) == (
        "failed",
        True,
        False,
    )
    assert "expected" in run_script(machine, failure).stdout
    machine.add_driver("one")
    assert run_script(machine, failure).stdout.endswith("right\n")


@pytest.mark.parametrize(
    ("action", "kind"), [("crash", "crash"), ("hang", "hang"), ("error -11", "build-error")]
)
def test_a_compiler_that_breaks_loses_one_case_and_names_it(machine, action, kind):
    machine.add_driver("one")
    whole = results(machine.json("selftest", "--test", "integers"), "integers")["passed"]
    machine.add_driver("one", f"{action} at source (ushort4)5")
    result = machine.json("selftest", "--test", "integers", "--timeout", "4", "--reproducers", "scripts")
    ((case, failure),) = failures(result, "integers").items()
    assert (result.status, case, failure["kind"], failure["again"]) == (
        1,
        "rotate(a, 5) on ushort",
        kind,
        "same",
    )
    assert results(result, "integers")["passed"] == whole - 1
    assert "(ushort4)5" in (machine.folder / failure["reproducer"]).read_text()


def test_a_crash_that_takes_two_kernels_in_one_program_names_both(machine):
    # This runtime aborts when two kernels with samplers share a program.
    machine.add_runtime("rusticl")
    crashes = failures(machine.json("selftest", "--test", "memory"), "memory").values()
    assert [(each["kind"], each["again"], "in one program with: " in each["detail"]) for each in crashes] == [
        ("crash", "same", True)
    ]


def test_a_group_that_keeps_crashing_is_given_up_and_does_not_pass(machine):
    machine.add_driver("one", "crash at source evaluate_0")
    result = machine.json("selftest", "--test", f"integers,{QUICK}")
    assert result.codes("error") == {"selftest-failed", "selftest-unfinished"}, result
    assert (results(result, "integers")["untested"] > 500, results(result)["failed"]) == (True, 0)


def test_check_gates_on_the_selftest_only_when_asked(machine):
    machine.add_driver("one", "rewrite rhadd(a, b) => hadd(a, b)")
    assert machine.run("check").status == 0
    result = machine.json("check", "--selftest", "--timeout", "5m")
    assert (result.status, len(result.devices[0]["selftest"])) == (1, 8)
    assert result.finding("selftest-failed")["message"].startswith("integers: 8 cases failed: rhadd")


def search(machine, seconds=2):
    """Run --exhaustive through the Python function, with little time for its sample."""
    script = (
        f"import clinfo_py, clinfo_py.api.selftesting as api; api.SEARCH_SECONDS = {seconds}; "
        "print(clinfo_py.to_json(clinfo_py.selftest(tests='math', exhaustive=True, timeout=300)))"
    )
    done = machine.execute(sys.executable, "-c", script)
    return Result(done.status, done.stdout, done.stderr)


def test_the_search_finds_what_the_ordinary_cases_miss_and_trusts_no_wrong_reference(machine):
    rare = "(as_uint(a) >> 6) % 1021 == 5 ? 1.000002f : 1"
    machine.add_driver(
        "one",
        rf"substitute (float a\) [^}}]*)\*r = cbrt\(a\) => \1*r = cbrt(a) * ({rare})",
        r"substitute (double a\) [^}]*)\*r = erf\(a\) => \1*r = erf(a) * 1.0000001",
    )
    result = search(machine)
    searched = {
        name: each for name, each in failures(result, "math").items() if name.startswith("all inputs")
    }
    assert searched["all inputs of cbrt(a) on float"]["again"] == "same"
    assert "cbrt(a) on float" not in failures(result, "math")
    shares = {
        each["function"]: each["share"] for each in results(result, "math")["accuracy"] if each["share"]
    }
    assert (0 < shares["exp(a)"] < 1, "erf(a)" in shares) == (True, False)


def test_the_search_says_when_there_is_no_double_precision(machine):
    machine.add_driver("one", properties={EXTENSIONS: icd.text(""), 0x1032: icd.ulong(0)})
    assert "search-skipped" in search(machine).codes("warning")


@pytest.mark.parametrize(
    ("runtime", "case"), [("intel", "results in float, kept across a barrier"), ("rusticl", "100,000 rounds")]
)
def test_the_known_miscompilations_of_real_runtimes_are_found(machine, runtime, case):
    if runtime not in runtimes.NAMES:
        pytest.skip(f"{runtime} is not installed")
    machine.add_runtime(runtime)
    result = machine.json("selftest", "--test", "programs")
    assert (result.status, any(case in name for name in failures(result, "programs"))) == (1, True)
