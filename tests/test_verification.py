"""Faults that strike only some commands, and compilers that change a kernel."""

import pytest

from . import icd, runtimes
from .machine import EXTENSIONS

COMMANDS = {"copy": "copy", "fill": "fill", "read": "d2h", "write": "h2d", "kernel": "write"}
DEFAULT_TRIALS = ["buffer", "kernel", "float", "double", "local-memory", "atomic"]


def figures(result):
    return {test for test, each in result.devices[0]["measurements"].items() if each["value"]}


@pytest.mark.parametrize("effect", ["corrupt", "drop"])
@pytest.mark.parametrize("command", COMMANDS)
def test_a_fault_in_one_command_of_ten_fails_the_check(machine, effect, command):
    machine.add_driver("flaky", f"{effect} {command} 10%")
    assert machine.json("check").codes("error") == {"wrong-data"}


@pytest.mark.parametrize("size", ["16K", "2M"], ids=["repeats within a sample", "one command a sample"])
@pytest.mark.parametrize(
    ("fault", "tests"),
    [
        ("drop copy 50%", "copy"),
        ("corrupt copy 50%", "copy"),
        ("drop fill 50%", "fill"),
        ("corrupt write 50%", "h2d,h2d-pageable,bidirectional"),
        ("drop read 50%", "d2h,d2h-pageable,bidirectional"),
        ("drop kernel 50%", "read,write,image,latency,dispatch"),
    ],
)
def test_no_figure_rests_on_a_command_that_failed(machine, fault, tests, size):
    machine.add_driver("flaky", fault)
    result = machine.json("bench", "--test", tests, "--size", size, "--time", "5")
    assert (result.codes("error"), figures(result)) == ({"wrong-data"}, set())


@pytest.mark.parametrize(
    ("change", "tests"),
    [
        ("x[c] * (factor) + b => x[c] + b", "fp32,fp64"),
        ("x[c] * (factor) + b => x[c] * (factor)", "fp32,fp64"),
        ("x[c] * (factor) + b => (float)x[c] * (float)(factor) + b", "fp64"),
        ("step < steps; => step < steps - UNROLL;", "fp32,fp64,int32,int24,int16,int8"),
        ("step < steps; => step < steps / 4;", "int16,int8"),
        ("mad24(OTHER(c), FACTOR_OF(c), x[c]) => (short)mad24(OTHER(c), FACTOR_OF(c), x[c])", "int24"),
        ("round < rounds; => round + 1 < rounds;", "memory-latency"),
    ],
)
def test_every_operation_of_an_arithmetic_benchmark_counts(machine, change, tests):
    machine.add_driver("wrong", f"rewrite {change}", properties={0x1002: icd.uint(1), 0x1004: icd.size(16)})
    result = machine.json("bench", "--test", tests, "--time", "0.01")
    assert (result.codes("error"), figures(result)) == ({"wrong-data"}, set())


# No runtime of the tests has these extensions, so the test driver defines their functions.
DOT = "({ int4 p = convert_int4(as_char4(a)) * convert_int4(as_char4(b)); p.x + p.y + p.z + p.w + (sum); })"
CLAIMS = {
    "dot8": ("cl_khr_integer_dot_product", f"dot_acc_sat_4x8packed_ss_int(a, b, sum) {DOT}"),
    "mixed": ("cl_khr_fp16", "convert_half(a) as_float(as_uint(a) & 0xffffe000)"),
}


@pytest.mark.parametrize(
    ("test", "old", "new", "status"),
    [
        ("dot8", "", "", 0),
        ("dot8", "as_char4", "as_uchar4", 1),
        ("mixed", "", "", 0),
        ("mixed", "0xffffe000", "0xffffc000", 1),
        ("mixed", "step < steps;", "step < steps / 4;", 1),
    ],
)
@pytest.mark.slow
def test_a_test_of_an_extension_runs_where_that_is_claimed_and_checks_it(machine, test, old, new, status):
    extension, definition = CLAIMS[test]
    small = {0x1002: icd.uint(1), 0x1004: icd.size(16), EXTENSIONS: icd.text(extension)}
    faults = [f"prelude FACTOR_OF => #define {definition.replace(old, new)}"]
    if old not in definition:
        faults.append(f"rewrite {old} => {new}")
    machine.add_driver("one", *faults, properties=small)
    result = machine.json("bench", "--test", "dot8,mixed", "--time", "0.01")
    assert (result.status, figures(result)) == (status, set() if status else {test}), result


@pytest.mark.parametrize("runtime", runtimes.NAMES)
@pytest.mark.slow
def test_real_runtimes_pass_every_trial_without_a_warning(machine, runtime):
    machine.add_runtime(runtime)
    result = machine.json("check", "--strict")
    trials = result.devices[0]["trials"]
    assert (result.status, {each["outcome"] for each in trials.values()}) == (0, {"passed"}), result
    assert trials.keys() >= {*DEFAULT_TRIALS, "repetition", "bandwidth"} - {"double"}


@pytest.mark.parametrize(
    ("change", "failed", "code"),
    [
        ("-DSCALAR=double => -DSCALAR=nothing", {"double"}, "build-failed"),
        ("= a * b; => = (float)a * (float)b;", {"double"}, "wrong-data"),
        ("= a / b; => = a / b * 1.000001f;", {"float"}, "wrong-data"),
        ("board[opposite] => board[own]", {"local-memory"}, "wrong-data"),
        ("atomic_inc(counters) => atomic_inc(counters) + 1", {"atomic"}, "wrong-data"),
    ],
)
def test_check_doctor_and_pick_try_what_the_device_claims(machine, change, failed, code):
    machine.add_driver("wrong", f"rewrite {change}")
    for command in (["check", "--require", "fp64"], ["doctor"]):
        result = machine.json(*command)
        trials = result.devices[0]["trials"]
        assert (result.codes("error"), {name for name in trials if trials[name]["outcome"] == "failed"}) == (
            {code},
            failed,
        )
    assert machine.run("pick").stdout == ""


def test_a_claim_of_half_precision_is_tried_and_costs_nothing_else(machine):
    claims = {EXTENSIONS: icd.text("cl_khr_fp64 cl_khr_fp16")}
    machine.add_driver("boastful", "rewrite -DSCALAR=half => -DSCALAR=nothing", properties=claims)
    result = machine.json("check")
    outcomes = {name: each["outcome"] for name, each in result.devices[0]["trials"].items()}
    assert (outcomes.pop("half"), set(outcomes.values()), result.status) == ("failed", {"passed"}, 1)


@pytest.mark.parametrize("command", ["check", "bench"])
@pytest.mark.parametrize("fault", ["error -11 at build", "crash at build", "hang at build"])
def test_a_compiler_that_fails_costs_only_the_kernels_figures(machine, command, fault):
    machine.add_driver("broken", fault)
    result = machine.json(command, "--timeout", "2")
    assert sum(each["severity"] == "error" for each in result.report["findings"]) == 1
    assert figures(result) == {"fill", "copy", "h2d", "d2h"}
