"""However a check ends, its files do not keep an earlier pass."""

import json
import os
import signal
import subprocess
import time
from datetime import UTC, datetime

import pytest
from junitparser import JUnitXml
from prometheus_client.parser import text_string_to_metric_families

from .machine import PATIENCE, cards
from .test_lifecycle import wait_for

FILES = ("--prometheus", "a.prom", "--junit=a.xml", "-o", "a.json")


def metrics(machine):
    families = text_string_to_metric_families((machine.folder / "a.prom").read_text())
    return {sample.name.removeprefix("clinfo_py_"): sample for each in families for sample in each.samples}


def suite(machine):
    (found,) = JUnitXml.fromfile(str(machine.folder / "a.xml"))
    return found


def saved_codes(machine):
    findings = json.loads((machine.folder / "a.json").read_text())["findings"]
    return {each["code"] for each in findings if each["severity"] == "error"}


def assert_recorded(machine, code, reason):
    assert metrics(machine)["check_success"].value == 0
    assert f'code="{code}"' in (machine.folder / "a.prom").read_text()
    (failure,) = (result for case in suite(machine) for result in case.result if code in case.name)
    assert reason in failure.message


@pytest.fixture
def passed(machine, saved_check):
    assert machine.run("check", "--from", saved_check, *FILES).status == 0
    return machine


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_storm_of_signals_is_recorded_in_every_file(passed, number):
    log = passed.add_driver("stuck", "stubborn at context").with_suffix(".so.pids")
    with passed.start("check", *FILES) as process:
        wait_for(log)
        while process.poll() is None:
            process.send_signal(number)
            time.sleep(0.002)
    assert (process.returncode, saved_codes(passed)) == (128 + number, {"interrupted"})
    assert_recorded(passed, "interrupted", number.name)
    assert number.name in metrics(passed)["check_failure_info"].labels["reason"]
    assert passed.run("check", "--from", "a.json").status == 1


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("check --require memroy>1G", "memroy"),
        ("check --stritc", "--stritc"),
        ("check --min-devices two", "whole number"),
        ("check --baseline absent.json", "No such file"),
        ("check --json --plain", "exclude"),
        ("chekc", "chekc"),
    ],
)
def test_a_refusal_is_recorded_and_leaves_the_output_alone(passed, arguments, reason):
    passed.run(*arguments.split(), *FILES).assert_refused(reason)
    assert_recorded(passed, "run-refused", reason)
    assert saved_codes(passed) == set()


@pytest.mark.parametrize("output", ["-o absent/a.json", "-o /dev/full", "> /dev/full"])
def test_another_output_that_cannot_be_written_is_recorded(passed, saved_check, output):
    command = f"clinfo-py check --from {saved_check} --prometheus a.prom --junit a.xml {output}"
    passed.shell(command).assert_refused("cannot be written")
    assert_recorded(passed, "run-refused", "cannot be written")


@pytest.mark.parametrize(
    "arguments",
    [
        "--from a.xml --junit a.xml",
        "--form=a.xml --junit ./a.xml",
        "--baseline twin --junit a.xml",
        "--from - --junit a.xml < a.xml",
        "--junit a.json --stritc",
    ],
)
def test_a_refusal_never_overwrites_an_input(passed, arguments):
    os.link(passed.folder / "a.xml", passed.folder / "twin")
    before = [(passed.folder / name).read_bytes() for name in ("a.xml", "a.json")]
    passed.shell(f"clinfo-py check {arguments}").assert_refused()
    assert [(passed.folder / name).read_bytes() for name in ("a.xml", "a.json")] == before


def test_a_failure_that_cannot_be_written_leaves_an_empty_file(passed):
    passed.shell("ulimit -f 0; clinfo-py check --stritc --prometheus a.prom").assert_refused()
    assert (passed.folder / "a.prom").read_text() == ""


@pytest.mark.parametrize(
    ("error", "status", "reason"),
    [
        ("MemoryError()", 2, "ulimit -v 8000000"),
        ("OSError(24, 'Too many open files')", 2, "ulimit -n 99"),
        ('RuntimeError("can\'t start new thread")', 2, "threads"),
        ("KeyError('oops')", 1, "oops"),
    ],
)
def test_an_unexpected_failure_is_recorded(passed, error, status, reason):
    script = (
        f"from clinfo_py.api import checking\ndef fail(*_, **__): raise {error}\nchecking.check = fail\n"
        "from clinfo_py.__main__ import main\nmain()"
    )
    (passed.folder / "failing.py").write_text(script)
    result = passed.shell(f"ulimit -n 99 -v 8000000; python failing.py check {' '.join(FILES)} 2> errors")
    lines = (passed.folder / "errors").read_text().splitlines()
    assert (result.status, reason in lines[-1], len(lines) == 1) == (status, True, status == 2)
    assert_recorded(passed, "interrupted", reason)
    assert saved_codes(passed) == {"interrupted"}


@pytest.mark.parametrize("limit", ["-n 6", "-n 12", "-v 150000", "-v 400000"])
def test_a_tight_limit_is_named(machine, limit):
    machine.add_runtime()
    result = machine.shell(f"ulimit {limit}; clinfo-py check")
    assert result.status == 0 or "ulimit" in result.stdout + result.stderr, result


def test_the_files_carry_the_time_of_the_report_and_not_of_the_replay(machine, saved_check):
    report = json.loads(saved_check.read_text()) | {"created": "2020-02-03T04:05:06Z"}
    machine.run("check", "--from", "-", *FILES, stdin=json.dumps(report).encode())
    expected = datetime(2020, 2, 3, 4, 5, 6, tzinfo=UTC).timestamp()
    assert metrics(machine)["check_timestamp_seconds"].value == expected
    assert suite(machine).timestamp == "2020-02-03T04:05:06"


def test_the_metrics_name_the_driver_and_the_card(machine):
    machine.add_driver("nv", **cards("nvidia", 1))
    start = int(time.time())
    (device,) = machine.json("check", "--prometheus", "a.prom").devices
    found = metrics(machine)
    identity = {"uuid": device["uuid"], "driver_version": device["properties"]["CL_DRIVER_VERSION"]}
    assert found["device_info"].labels == found["device_success"].labels | identity
    assert start <= found["check_timestamp_seconds"].value <= time.time()


@pytest.mark.parametrize("option", ["--from", "--baseline"])
def test_an_input_that_never_comes_does_not_outlast_the_deadline(passed, option):
    os.mkfifo(passed.folder / "fifo")
    passed.run("check", option, "fifo", "--deadline", "1", *FILES).assert_refused("fifo", "deadline")
    assert_recorded(passed, "interrupted", "deadline")
    assert saved_codes(passed) == {"interrupted"}


def test_a_fifo_without_a_reader_does_not_outlast_the_deadline(machine, saved_check):
    os.mkfifo(machine.folder / "fifo")
    arguments = ("--deadline", "1", "--prometheus", "a.prom", "--junit", "fifo", "-o", "a.json")
    machine.run("check", "--from", saved_check, *arguments).assert_refused("fifo", "deadline")
    assert (metrics(machine)["check_success"].value, saved_codes(machine)) == (0, set())


def test_a_reader_that_stalls_does_not_outlast_the_deadline(passed, saved_check):
    report = json.loads(saved_check.read_text()) | {"tool": "x" * 2_000_000}
    (passed.folder / "big.json").write_text(json.dumps(report))
    arguments = ("check", "--from", "big.json", "--json", "--deadline", "1", *FILES[:3])
    with passed.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.wait(PATIENCE) == 2
    assert_recorded(passed, "run-refused", "deadline")


def test_fifos_with_partners_work(machine, saved_check):
    result = machine.shell(
        f"mkfifo in out; cat {saved_check} > in & cat out > a.prom & "
        "clinfo-py check --from in --prometheus out && wait"
    )
    assert (result.status, metrics(machine)["check_success"].value) == (0, 1)
