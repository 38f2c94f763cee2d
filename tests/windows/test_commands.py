"""Windows's ways to end a command and to name a file, and the commands that run long."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from ..icd import text
from ..machine import COMMAND, NAME, PATIENCE
from ..test_lifecycle import wait_for

# Only one device starts a process: under Wine, one that is still starting when its job ends seems to stay.
STUBBORN = ("stubborn at context on 0", "hang at context")
# Windows delivers a key by starting a thread at this function, in each process of the console.
PRESS_CTRL_BREAK = """
import ctypes, os, threading, time
from clinfo_py.__main__ import main

def press():
    while not os.path.exists("libstubborn.so.pids"):
        time.sleep(0.02)
    routine = ctypes.cast(ctypes.windll.kernelbase.CtrlRoutine, ctypes.c_void_p)
    ctypes.windll.kernel32.CreateThread(None, 0, routine, 1, 0, None)

threading.Thread(target=press, daemon=True).start()
main()
"""
HOLD_OPEN = """
import _winapi, subprocess, sys
_winapi.CreateFile("held.json", _winapi.GENERIC_READ, int(sys.argv[1]), 0, _winapi.OPEN_EXISTING, 0, 0)
sys.exit(subprocess.call([sys.prefix + "/Scripts/clinfo-py.exe", *sys.argv[2:]], stdout=1, stderr=2))
"""


def command_processes(machine):
    """The launchers and the Python of the command, without its workers."""
    return [
        each
        for each in machine.processes()
        if b"clinfo-py.exe" in Path(f"/proc/{each}/cmdline").read_bytes()[:400]
    ]


@pytest.mark.parametrize("devices", [1, 3])
def test_ctrl_c_ends_a_command_whose_driver_hangs(machine, devices):
    pids = machine.add_driver("stubborn", *STUBBORN, devices=devices).with_suffix(".so.pids")
    with machine.start("list", "--timeout", "1h", "-o", "out.json", stderr=subprocess.PIPE) as process:
        wait_for(pids)
        # Wine turns this signal into Ctrl-C.
        for each in command_processes(machine):
            os.kill(each, signal.SIGINT)
        assert (process.communicate(timeout=PATIENCE)[1], process.returncode) == (b"", 130)
    assert not (machine.folder / "out.json").exists()


def test_ctrl_break_leaves_no_earlier_pass(machine, saved_check):
    shutil.copy(saved_check, machine.folder / "out.json")
    machine.add_driver("stubborn", *STUBBORN, devices=2)
    result = machine.execute("python", "-c", PRESS_CTRL_BREAK, "check", "--timeout", "1h", "-o", "out.json")
    (finding,) = json.loads((machine.folder / "out.json").read_text())["findings"]
    assert (result.status, finding["code"], "SIGBREAK" in finding["message"]) == (149, "interrupted", True)


def test_wildcards_name_files_and_leave_options_alone(machine, saved_check):
    (machine.folder / "out [1]").mkdir()
    for name in ("a", "b"):
        report = json.loads(saved_check.read_text())
        report["host"]["name"] = f"node-{name}"
        (machine.folder / f"out [1]/{name}.json").write_text(json.dumps(report))
    assert "node-b" in machine.json("fleet", "out [1]\\*.json").stdout
    machine.run("fleet", "out [1]\\*.txt").assert_refused("*.txt", "No such file")
    assert machine.run("diff", "--ignore", "*", "out [1]\\?.json").status == 0
    machine.run("fleet", "out*\\*.json", "-o", "out [1]\\a.json").assert_refused("also reads")


def test_compare_and_build_take_wildcards(machine, saved_check):
    machine.add_driver("one")
    for name in ("a", "b"):
        shutil.copy(saved_check, machine.temporary / f"{name}.json")
    (machine.temporary / "good.cl").write_bytes(b"kernel void k(global int *p)\r\n{ *p = 1; }\r\n")
    (machine.temporary / "wrong.cl").write_bytes(b"\r\nkernel void k(global int *p) { *p = absent; }\r\n")
    assert len(machine.json("compare", "tmp\\*.json").report["columns"]) == 2
    result = machine.json("build", "tmp\\*.cl")
    builds = [(each["file"], each["outcome"]) for each in result.devices[0]["builds"]]
    assert (result.status, builds) == (1, [("tmp\\good.cl", "built"), ("tmp\\wrong.cl", "failed")]), result


def test_build_finds_headers_in_folders_with_spaces_and_names_them_in_errors(machine):
    machine.add_runtime("intel")
    (machine.folder / "my headers/sub").mkdir(parents=True)
    (machine.folder / "my headers/sub/a.h").write_bytes(b"\r\nint f(void) { return absent; }\r\n")
    (machine.folder / "k.cl").write_bytes(b'#include "sub\\a.h"\r\nkernel void k(void) {}\r\n')
    result = machine.run("build", "k.cl", "-I", "my headers\\", "--plain")
    assert (result.status, "my headers\\sub\\a.h:2:" in result.stdout) == (1, True), result


def test_a_page_is_written_in_utf_8_under_the_hosts_name(machine, saved_check):
    report = json.loads(saved_check.read_text())
    report["platforms"][0]["devices"][0]["name"] = name = "Radeon\N{TRADE MARK SIGN} \u65e5"
    (machine.folder / "in.json").write_text(json.dumps(report))
    result = machine.run("check", "--from", "in.json", "--profile", "hashcat", "-o", "out\\{host}.html")
    (page,) = (machine.folder / "out").iterdir()
    assert (name in page.read_text("utf-8"), "hashcat" in page.read_text("utf-8")) == (True, True), result


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tmp\\nope\\", "'tmp\\nope\\' cannot be written: it is a folder"),
        ("tmp\\aux.json", "AUX is the name of a device"),
        ("COM1", "COM1 is the name of a device"),
        ("tmp\\12:30.json", "no ':'"),
    ],
)
def test_a_name_that_no_file_can_have_is_refused(machine, name, cause):
    machine.run("list", "-o", name).assert_refused(cause)
    assert list(machine.temporary.iterdir()) == []


def test_the_command_that_diff_suggests_suits_powershell(machine, saved_check):
    machine.add_driver("unrelated")
    shutil.copy(saved_check, machine.folder / "old.json")
    assert 'clinfo-py compare old.json "@"' in machine.run("diff", "old.json").stderr


def test_nul_takes_any_output(machine, saved_check):
    result = machine.run("check", "--from", saved_check, "-o", "nul", "--junit", "NUL")
    assert (result.status, result.stdout, list(machine.folder.glob("*[nN][uU][lL]*"))) == (0, "", [])


def test_a_file_that_is_open_elsewhere_is_written_if_that_program_allows(machine, saved_check):
    (held := machine.folder / "held.json").write_text("precious")
    arguments = ("list", "--from", saved_check, "-o", "held.json")
    share_reading, share_writing = "1", "3"
    machine.execute("python", "-c", HOLD_OPEN, share_reading, *arguments).assert_refused("another program")
    assert held.read_text() == "precious"
    assert machine.execute("python", "-c", HOLD_OPEN, share_writing, *arguments).status == 0
    assert (json.loads(held.read_text())["format_version"], list(machine.folder.glob(".held*"))) == (1, [])


def test_text_and_paths_outside_the_code_page_stay_whole(machine):
    word = "Zo\N{LATIN SMALL LETTER E WITH DIAERESIS} \N{CJK UNIFIED IDEOGRAPH-65E5}"
    (machine.folder / word).mkdir()
    machine.add_driver("one", properties={NAME: text(word)}, folder=machine.folder / word.split()[0])
    assert machine.run("list", "-o", f"{word}\\{word}.json").status == 0
    for form in ("--plain", "--table"):
        assert word in machine.run("list", "--from", f"{word}\\{word}.json", form).stdout
    machine.run("list", "--from", f"{word}.json").assert_refused(word)


def test_a_report_reads_the_same_on_linux(machine):
    machine.add_gpu("nvidia", 1, problem=43)
    machine.add_driver("good")
    machine.add_driver("bad", "abort at context")
    machine.register("", "C:\\Users\\Ann Example\\gone.dll")
    machine.run("doctor", "--redact", "-o", "saved.json")
    for command in ("doctor", "check"):
        arguments = (command, "--from", "saved.json", "--plain")
        on_windows, on_linux = machine.run(*arguments), machine.execute(COMMAND, *arguments)
        assert (on_windows.status, on_windows.stdout) == (1, on_linux.stdout)
        assert ("gpu-stopped" in on_linux.stdout, "Ann" in on_linux.stdout) == (True, False)


def test_selftest_and_stress_run_on_intels_runtime(machine):
    machine.add_runtime("intel")
    result = machine.json("selftest", "--test", "atomics")
    assert (result.status, result.devices[0]["selftest"]["atomics"]["passed"] > 40) == (0, True), result
    result = machine.json("stress", "--time", "0.3s", "--memory", "1M")
    assert (result.status, result.devices[0]["stress"]["outcome"]) == (0, "completed"), result
