"""Drivers that crash, hang or refuse, each beside a healthy one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py.probe import timeouts
from clinfo_py.protocol import Exited, Item, Reply, Step, encode, read_message

from . import icd, runtimes
from .machine import CLOCK, EXTENSIONS

# Under Wine even a sound driver may take a second to load.
HANG = ("--timeout", "3" if icd.FOR_WINDOWS else "1")
ACTIONS = {
    "crash": ("driver-crashed", "{0.CRASH}"),
    "abort": ("driver-crashed", "{0.ABORT}"),
    "exit": ("driver-crashed", "exit status 0"),
    "hang": ("driver-hung", "timed out"),
}
CALLS = {
    "load": "clGetPlatformIDs",
    "devices": "clGet",
    f"property {CLOCK}": "clGetDeviceInfo(CL_DEVICE_MAX_CLOCK_FREQUENCY)",
    "context": "clCreateContext",
    "queue": "clCreateCommandQueue",
    "build": "clBuildProgram",
    "wait": "cl",
    "exit": "exit",
}
# Leaving with status 0 while leaving anyway harms nobody.
FATAL = [(action, place) for action in ACTIONS for place in CALLS if (action, place) != ("exit", "exit")]


@pytest.mark.parametrize(("action", "place"), FATAL)
def test_a_fatal_fault_is_named_and_spares_the_healthy_device(machine, action, place):
    machine.add_driver("good")
    commands = {"crash": "check", "abort": "bench --time 0.01", "exit": "dump", "hang": "list"}
    command = "doctor" if place in {"build", "wait"} and action in {"exit", "hang"} else commands[action]
    if command == "doctor":
        # With the kernel compiled, a short timeout catches only what hangs.
        machine.run("doctor")
    library = machine.add_driver("bad", f"{action} at {place}")
    result = machine.json(*command.split(), *(HANG if action == "hang" else ()))
    code, cause = ACTIONS[action]
    assert (result.status, result.codes("error")) == (1, {code}), result
    finding = result.finding(code)
    # Windows carries on after a crash in a DLL's start-up, so there it shows when the DLL is opened alone.
    call = "LoadLibrary" if (icd.FOR_WINDOWS, action, place) == (True, "crash", "load") else CALLS[place]
    words = (machine.subject("bad"), machine.path(library), call, cause.format(machine))
    assert all(word in finding["message"] for word in words), finding
    assert f"bad: about to {action} at {place}" in finding["evidence"]
    good = result.device("good device 0")
    assert good["status"] == "ok"
    assert all(each["verified"] for each in good["measurements"].values())
    assert all(each["outcome"] == "passed" for each in good["trials"].values())


@pytest.mark.parametrize(
    ("fault", "code", "name"),
    [
        ("error -6 at load", "driver-failed", "CL_OUT_OF_HOST_MEMORY"),
        ("error -6 at devices", "enumeration-failed", "CL_OUT_OF_HOST_MEMORY"),
        ("error -2 at context", "context-failed", "CL_DEVICE_NOT_AVAILABLE"),
        ("error -5 at queue", "queue-failed", "CL_OUT_OF_RESOURCES"),
        ("error -35 at out-of-order-queue", "queue-failed", "CL_INVALID_QUEUE_PROPERTIES"),
        ("error -11 at build", "build-failed", "CL_BUILD_PROGRAM_FAILURE"),
        ("error -36 at wait", "call-failed", "CL_INVALID_COMMAND_QUEUE"),
        ("error 7 at exit", "driver-crashed", "exit status 7"),
        ("crash at release", "driver-crashed", "{0.CRASH}"),
        ("overflow at context", "driver-crashed", "{0.OVERFLOW}"),
        ("trap at build", "driver-crashed", "{0.TRAP}"),
    ],
)
def test_an_error_code_is_named(machine, fault, code, name):
    machine.add_driver("good")
    machine.add_driver("bad", fault)
    result = machine.json("check")
    assert (result.status, result.codes("error")) == (1, {code}), result
    assert name.format(machine) in result.finding(code)["message"]
    assert result.device("good device 0")["measurements"]["copy"]["verified"]


@pytest.mark.parametrize(
    ("fault", "status"), [("crash at load", 1), ("crash at context", 0), (f"abort at property {CLOCK}", 0)]
)
def test_a_real_runtime_is_still_usable_beside_a_broken_driver(machine, fault, status):
    machine.add_runtime()
    machine.add_driver("bad", fault)
    (healthy,) = (each["id"] for each in machine.json("list").devices if not each["name"].startswith("bad"))
    result = machine.json("bench", "-d", healthy, "--test", "read", "--size", "1M", "--time", "0.01")
    assert (result.status, result.devices[0]["measurements"]["read"]["verified"]) == (status, True)


@pytest.mark.parametrize("fault", ["crash at context on 1", "hang-locked at context on 1"])
def test_a_bad_device_does_not_fail_its_neighbours(machine, fault):
    machine.add_driver("three", "sleep 100 at context", fault, devices=3)
    result = machine.json("list", *HANG)
    assert [device["status"] for device in result.devices] == ["ok", "failed", "ok"]
    assert [finding["subject"] for finding in result.report["findings"]] == ["0:1"]


@pytest.mark.parametrize(
    ("query", "name"), [(CLOCK, "MAX_CLOCK_FREQUENCY"), (0x1016, "IMAGE_SUPPORT"), (EXTENSIONS, "EXTENSIONS")]
)
def test_a_crash_in_one_property_loses_only_that_property(machine, query, name):
    machine.add_driver("pair", f"crash at property {query} on 1", devices=2)
    good, bad = machine.json("dump").devices
    assert good["properties"].keys() - bad["properties"].keys() == {f"CL_DEVICE_{name}"}
    errors = {f"CL_DEVICE_{name}": f"crashed with {machine.CRASH}"}
    assert (bad["status"], bad["property_errors"]) == ("ok", errors)


@pytest.mark.parametrize("action", ["crash", "hang"])
def test_a_driver_that_dies_of_every_query_is_given_up_on(machine, action):
    machine.add_driver("pair", f"{action} at property any on 0", devices=2)
    result = machine.json("dump", *HANG)
    assert (result.status, result.devices[1]["name"], result.devices[1]["status"]) == (
        1,
        "pair device 1",
        "ok",
    )


def test_a_crash_at_exit_loses_no_data(machine):
    machine.add_driver("late", "crash at exit")
    result = machine.json("bench", "--time", "0.01")
    assert (result.status, result.finding("driver-crashed")["subject"]) == (1, machine.subject("late"))
    assert all(each["verified"] for each in result.devices[0]["measurements"].values())


def test_drivers_are_isolated_under_pyopencls_loader_too(machine):
    (machine.folder / "lib/libOpenCL.so.1").unlink(missing_ok=True)
    (machine.folder / "lib/libOpenCL.so.1").symlink_to(runtimes.PYOPENCL_LOADER)
    machine.add_driver("good")
    machine.add_driver("bad", "crash at load")
    result = machine.json("list")
    assert (result.codes("error"), result.device("good device 0")["status"]) == ({"driver-crashed"}, "ok")


def test_a_sole_driver_that_crashes_is_an_error_and_not_an_absence(machine):
    machine.add_driver("bad", "crash at load")
    result = machine.json("list")
    assert (result.status, result.devices) == (1, [])


def test_numbers_are_the_loaders_without_the_driver_that_kills_it(machine):
    for name in "abcde":
        machine.add_driver(name, *(["abort at load"] if name == "c" else []))
    broken = machine.json("list")
    assert "renumbered" in broken.codes("warning")
    assert machine.shell(broken.finding("driver-crashed")["command"].removeprefix("sudo ")).status == 0
    mended = machine.json("list")
    assert mended.status == 0
    assert [each["name"] for each in broken.devices] == [each["name"] for each in mended.devices]


@pytest.mark.parametrize("bystanders", [0, 2])
def test_drivers_that_abort_only_together_are_named_and_all_usable(machine, bystanders):
    for name in ("left", "right"):
        machine.add_driver(name, "clash")
    for number in range(bystanders):
        machine.add_driver(f"other{number}")
    result = machine.json("doctor")
    named = sorted(result.finding("drivers-clash")["subject"].split(", "))
    assert named == [machine.subject("left"), machine.subject("right")]
    assert [each["trials"]["kernel"]["outcome"] for each in result.devices] == ["passed"] * (2 + bystanders)


def test_many_hangs_at_once_are_all_named(machine):
    machine.add_driver("good")
    machine.add_driver("stuck", "hang at context", devices=4)
    for number in range(3):
        machine.add_driver(f"dead{number}", "hang at load")
    result = machine.json("list", *HANG)
    assert sum(finding["code"] == "driver-hung" for finding in result.report["findings"]) == 7
    assert result.device("good device 0")["status"] == "ok"


@given(st.floats(0.1, 100))
def test_a_dozen_hangs_in_a_row_fit_in_three_timeouts_and_two_seconds(timeout):
    with pytest.MonkeyPatch.context() as patch:
        clock = [0.0]
        patch.setattr(timeouts.time, "monotonic", lambda: clock[0])
        budget = timeouts.TimeoutBudget(timeout, None)
        assert budget.limit() == timeout
        for _ in range(12):
            start = clock[0]
            clock[0] += budget.limit()
            budget.record_stall(start)
    assert clock[0] <= 3 * timeout + 2


@given(st.binary() | st.text().map(lambda text: f'{{"type":"Step","call":1,"function":{text}}}'.encode()))
def test_the_protocols_reader_takes_any_bytes(line):
    assert isinstance(read_message(line), Step | Item | Reply | Exited | None)


@given(st.text(), st.data())
def test_a_damaged_message_is_never_misread_as_whole(name, data):
    line = encode(Step(1, name, name))
    assert (read_message(line), line.count(b"\n")) == (Step(1, name, name), 1)
    assert read_message(line[: data.draw(st.integers(0, len(line) - 2))]) is None


def test_drivers_are_isolated_without_a_temporary_folder(machine):
    machine.add_driver("good")
    machine.add_driver("bad", "crash at load")
    result = machine.shell("ulimit -f 0; PYTHONDONTWRITEBYTECODE=1 clinfo-py list --json")
    assert (result.finding("driver-crashed")["subject"], result.device("good device 0")["status"]) == (
        "bad.icd",
        "ok",
    )
