import json
import subprocess

import pytest
from junitparser import JUnitXml

from . import icd, runtimes
from .machine import COMPILER, MEMORY, NAME, PROFILE, TYPE, cards

SMALL = {MEMORY: icd.ulong(32 << 20)}


def test_a_real_runtime_passes_with_one_line_for_its_device(machine):
    machine.add_runtime()
    result = machine.run("check", "--strict")
    device, verdict = result.stdout.splitlines()
    assert (result.status, result.stderr, verdict) == (0, "", "Passed: 1 device, 0 errors, 0 warnings.")
    assert "context, queue, buffer, kernel, float" in device
    assert "local-memory, atomic, repetition, bandwidth ok" in device
    assert device.endswith("--memory, --gl-sharing, --selftest")


def test_zero_devices_never_pass_and_the_outputs_say_so(machine):
    result = machine.run("check", "--strict", "--junit", "out.xml", "--prometheus", "out.prom")
    assert (result.status, result.stdout.splitlines()[-1][:6]) in {(3, "Failed"), (1, "Failed")}
    assert machine.run("check").status == 3
    assert JUnitXml.fromfile(str(machine.folder / "out.xml")).failures >= 1
    assert "clinfo_py_check_success 0.0" in (machine.folder / "out.prom").read_text()


@pytest.mark.parametrize(
    "fault",
    [
        "idle-fill",
        "idle-copy",
        "idle-kernel",
        "short-kernel",
        "flip-read",
        "stuck-bit 2000001 5",
        "alias 1048576 64",
    ],
)
def test_a_lie_fails_with_expected_and_found(machine, fault):
    machine.add_driver("liar", fault)
    result = machine.run("check")
    assert result.status == 1
    assert any("expected" in line and "found" in line for line in result.stdout.splitlines()), result


@pytest.mark.parametrize(
    ("properties", "status"),
    [
        ({}, 1),
        ({TYPE: icd.ulong(8)}, 0),
        ({TYPE: icd.ulong(14)}, 1),
        ({PROFILE: icd.text("EMBEDDED_PROFILE")}, 0),
    ],
)
def test_a_missing_compiler_is_excused_only_where_it_is_normal(machine, properties, status):
    machine.add_driver("fixed", properties={COMPILER: icd.uint(0), **properties})
    result = machine.run("check")
    assert (result.status, "kernel skipped (the device has no compiler)" in result.stdout) == (status, True)


def test_the_deadline_fails_the_run_and_the_outputs_are_written(machine):
    machine.add_driver("stuck", "hang at context")
    result = machine.json("check", "--deadline", "1", "--timeout", "1000", "--junit", "out.xml")
    assert (result.status, result.codes("error")) == (1, {"deadline-exceeded"})
    assert JUnitXml.fromfile(str(machine.folder / "out.xml")).failures >= 1


def test_min_devices_counts_working_physical_devices(machine):
    machine.add_driver("rocm", "error -2 at context on 2", **cards("amd", 1, 2, 3))
    machine.add_driver("mesa", **cards("amd", 1))
    for name in ("pocl", "intel"):
        machine.add_driver(name, properties={TYPE: icd.ulong(2)})
    result = machine.json("check", "--min-devices", "4")
    assert result.finding("too-few-devices")["message"].endswith("expected at least 4, found 3.")


def test_requirements_hold_on_every_device_and_may_ask_for_more_tests(machine):
    machine.add_driver("pair", devices=2, properties={(1, MEMORY): icd.ulong(1 << 29)})
    result = machine.json(
        "check", "--require", "memory>=1GiB", "--require", "fp64", "--require", "latency<1s"
    )
    assert [(each["subject"], each["message"]) for each in result.report["findings"]] == [
        ("0:1", "Expected memory>=1GiB, found 512 MiB.")
    ]
    assert (result.status, result.devices[0]["measurements"]["latency"]["verified"]) == (1, True)


def test_strict_makes_warnings_fail(machine):
    machine.add_driver("good")
    machine.register("gone", "libgone.so\n")
    assert [machine.run("check", *flags).status for flags in ([], ["--strict"])] == [0, 1]


def test_a_baseline_catches_a_slower_or_missing_device(machine):
    def check(*arguments):
        return machine.json("check", "--baseline", "base.json", "--tolerance", "60", *arguments)

    machine.add_driver("gpus", "throttle 100000000", **cards("amd", 1, 2))
    machine.run("bench", "--test", "copy", "--size", "512K", "--time", "0.05", "-o", "base.json")
    assert check().status == 0
    machine.add_driver("gpus", "throttle 25000000", **cards("amd", 2))
    result = check()
    assert result.codes("error") - {"baseline-regression", "baseline-inconclusive"} == {
        "baseline-device-missing"
    }
    assert len(result.codes("error")) == 2
    copy = result.devices[0]["measurements"]["copy"]
    assert copy["size"] == 512 << 10
    # Only the second measurement goes on after the median is stable.
    assert len(copy["samples"]) > 8


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({}, "baseline-regression", "50% worse"),
        ({"flags": ["noisy"]}, "baseline-inconclusive", "too noisy"),
        ({"flags": ["busy"]}, "baseline-inconclusive", "busy with other work"),
        ({"size": 4096}, "baseline-measurement-missing", "does not compare"),
        ({"value": None}, "baseline-measurement-missing", "no figure"),
    ],
)
def test_a_miss_blames_the_hardware_only_when_it_can(machine, saved_check, change, code, words):
    report = json.loads(saved_check.read_text())
    copy = report["platforms"][0]["devices"][0]["measurements"]["copy"]
    copy |= {"value": copy["value"] / 2, "flags": [], **change}
    result = machine.json(
        "check", "--from", "-", "--baseline", saved_check, stdin=json.dumps(report).encode()
    )
    assert (result.status, words in result.finding(code)["message"]) == (1, True)


def test_a_baseline_without_measurements_is_refused(machine):
    machine.add_driver("one")
    machine.run("list", "-o", "list.json")
    machine.run("check", "--baseline", "list.json").assert_refused("no measurement")


def test_healthy_memory_passes_at_the_size_asked_for(machine):
    machine.add_driver("good", properties=SMALL)
    amounts = {(): 8 << 20, ("3M",): 3 << 20, ("50%",): 16 << 20}
    for amount, size in amounts.items():
        result = machine.json("check", "--memory", *amount)
        assert (result.status, result.devices[0]["trials"]["memory"]["size"]) == (0, size)


@pytest.mark.parametrize("compiler", [1, 0])
def test_a_stuck_bit_is_located(machine, compiler):
    properties = SMALL | {COMPILER: icd.uint(compiler), TYPE: icd.ulong(8)}
    machine.add_driver("bad", "stuck-bit 1000001 3", properties=properties)
    result = machine.json("check", "--memory", "4M")
    trial = result.devices[0]["trials"]["memory"]
    assert (trial["errors"], trial["offsets"], trial["bits"]) == (6, [1000000, 1000000 + (2 << 20)], [11])
    assert "0xf4240" in result.finding("memory-errors")["message"]


def test_buffers_that_share_their_memory_are_caught(machine):
    machine.add_driver("bad", "alias-buffers 2097152", properties=SMALL)
    assert machine.json("check", "--memory").devices[0]["trials"]["memory"]["errors"] > 1 << 20


def test_gl_sharing_without_an_opengl_context_fails_and_says_so(machine):
    machine.add_driver("one")
    machine.env["__EGL_VENDOR_LIBRARY_FILENAMES"] = "/nowhere"
    result = machine.json("check", "--gl-sharing")
    assert (result.status, "no OpenGL context" in result.finding("gl-sharing-failed")["message"]) == (1, True)


def test_gl_sharing_reports_the_drivers_error(machine):
    machine.add_runtime("pocl")
    with subprocess.Popen([runtimes.tool("Xvfb"), "-displayfd", "1"], stdout=subprocess.PIPE) as server:
        try:
            machine.env["DISPLAY"] = f":{int(server.stdout.readline())}"
            result = machine.json("check", "--gl-sharing")
        finally:
            server.terminate()
    assert result.status == 1
    assert result.devices[0]["trials"]["gl-sharing"]["detail"].startswith("clCreate")


def test_junit_and_prometheus_are_accepted_by_their_tools(machine):
    machine.add_driver("twins", "idle-fill on 1", devices=2, properties={NAME: icd.text('same "name"\\')})
    arguments = (
        "--require",
        "fp16",
        "--require",
        "memory>1TB",
        "--junit",
        "out.xml",
        "--prometheus",
        "out.prom",
    )
    assert machine.run("check", *arguments).status == 1
    (suite,) = JUnitXml.fromfile(str(machine.folder / "out.xml"))
    names = [case.name for case in suite]
    assert (suite.failures, len(set(names)), suite.tests) == (7, len(names), len(names))
    metrics = (machine.folder / "out.prom").read_bytes()
    assert b'clinfo_py_bandwidth_bytes_per_second{device="0:0"' in metrics
    linted = machine.execute(runtimes.tool("promtool"), "check", "metrics", stdin=metrics)
    assert (linted.status, linted.stderr) == (0, "")


def test_a_baseline_that_compares_nothing_fails(machine, saved_check):
    machine.add_driver("one", devices=2)
    result = machine.json("check", "-d", "0:1", "--baseline", saved_check)
    assert "nothing was compared" in result.finding("baseline-measurement-missing")["message"]


def test_a_device_that_tells_no_type_does_not_pass_for_a_gpu(machine):
    machine.add_driver("shy", properties={TYPE: None})
    assert (machine.run("check", "--type", "gpu").status, machine.run("pick", "--type", "gpu").status) == (
        1,
        3,
    )


def test_a_saved_verdict_stands_until_new_terms_are_set(machine):
    machine.add_driver("one", properties=SMALL)
    machine.run("check", "--require", "memory>=80GB", "--memory", "64K", "-o", "saved.json")
    terms = [[], ["--require", "memory>=16M", "--memory"], ["--require", "fp64", "--memory", "50%"]]
    errors = [machine.json("check", "--from", "saved.json", *each).codes("error") for each in terms]
    assert errors == [{"requirement-failed"}, set(), {"not-tested"}]
    assert machine.run("pick", "--from", "saved.json").stdout == "0:0\n"
