"""How the command ends. The machine fixture fails any test that leaves a process or a temporary file."""

import json
import signal
import subprocess
import time

import pytest

from .machine import PATIENCE


def wait_for(file):
    give_up = time.monotonic() + PATIENCE
    while not file.exists():
        assert time.monotonic() < give_up
        time.sleep(0.02)


@pytest.mark.parametrize("devices", [1, 3])
@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_no_worker_outlives_a_signalled_command(machine, number, status, devices):
    pids = machine.add_driver("stubborn", "stubborn at context", devices=devices).with_suffix(".so.pids")
    with machine.start("list", "-o", "out.json", stderr=subprocess.PIPE) as process:
        wait_for(pids)
        assert len(machine.processes()) >= 3
        process.send_signal(number)
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"", status)
    assert not (machine.folder / "out.json").exists()


def test_a_grandchild_that_holds_the_pipes_is_not_waited_for(machine):
    machine.add_driver("stubborn", "stubborn at context")
    assert machine.json("list", "--timeout", "1").codes("error") == {"driver-hung"}


def test_a_closed_pipe_ends_it_quietly(machine):
    machine.add_driver("many", devices=40)
    result = machine.shell("clinfo-py dump --json | head -n 1")
    assert (result.status, result.stdout, result.stderr) == (0, "{\n", "")


def test_a_long_stall_says_what_it_waits_for(machine):
    machine.add_driver("slow", "sleep 3000 at context")
    result = machine.on_terminal("list")
    assert (result.status, "0:0: waiting for clCreateContext" in result.stdout) == (0, True)


def test_progress_shows_on_a_terminal(machine):
    machine.add_driver("one")
    assert "0:0 one device 0: copy" in machine.on_terminal("bench", "--test", "copy").stdout


def test_a_suspended_command_blames_no_driver(machine):
    log = machine.add_driver("slow", "log-contexts", "sleep 500 at queue").with_suffix(".so.contexts")
    with machine.start("list", "--timeout", "2") as process:
        wait_for(log)
        process.send_signal(signal.SIGSTOP)
        time.sleep(2.5)
        process.send_signal(signal.SIGCONT)
    assert process.returncode == 0


@pytest.mark.slow
def test_sixteen_at_once_give_the_same_devices(machine):
    machine.add_runtime()
    machine.add_driver("pair", devices=2)
    processes = [machine.start("list", "--json", stdout=subprocess.PIPE) for _ in range(16)]
    platforms = [json.loads(process.communicate(timeout=PATIENCE)[0])["platforms"] for process in processes]
    assert [process.returncode for process in processes] == [0] * 16
    assert platforms == [platforms[0]] * 16
