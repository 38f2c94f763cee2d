"""Drivers and surroundings that are odd, and no error."""

import re
from xml.etree import ElementTree

import pytest

from . import icd
from .machine import CLOCK, COMPUTE_UNITS, MEMORY, NAME, QUEUE_PROPERTIES, VERSION

NASTY = (
    b'  "q" \x1b[31m\x1b]0;title\x07\xc2\x9b[bold red]x[/] :smile: <a>&'
    b"\r\nPlatform #9: forged\xff\xe2\x80\xae  \0junk\0"
)
QUIRKS = {
    "refused property": {"faults": [f"error -30 at property {CLOCK}"]},
    "chatter": {"faults": ["chatter 3000000 at load", "chatter 3000000 at context", "chatter 99 at exit"]},
    "odd name": {"properties": {NAME: NASTY}, "platform_properties": {0x0902: NASTY}},
    "empty name": {"properties": {NAME: b""}},
    "short reply": {"properties": {COMPUTE_UNITS: b"\1", MEMORY: b"\1\2\3"}},
    "long reply": {"properties": {CLOCK: bytes(100)}},
    "huge reply": {"faults": [f"huge at property {NAME}"]},
    "odd version": {"properties": {VERSION: b"\xfe3\0"}, "platform_properties": {0x0901: icd.text("soon")}},
    "OpenCL 1.1": {"properties": {VERSION: icd.text("OpenCL 1.1 old")}},
    "no profiling": {"properties": {QUEUE_PROPERTIES: icd.ulong(0)}},
    "lying timer": {"faults": ["timer negative"]},
    "low allocation limit": {"faults": ["lazy-allocation-limit 1000000"]},
}
WARNINGS = {
    **dict.fromkeys(("refused property", "short reply", "long reply", "huge reply"), "query-refused"),
    "low allocation limit": "allocation-refused",
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_check_passes_a_harmless_quirk(machine, quirk):
    settings = dict(QUIRKS[quirk])
    machine.add_driver("odd", *settings.pop("faults", []), **settings)
    result = machine.json("check")
    assert (result.status, result.devices[0]["status"]) == (0, "ok"), result
    assert result.codes("warning") == set(filter(None, [WARNINGS.get(quirk)]))


def test_an_error_never_stands_where_a_value_would(machine):
    machine.add_driver(
        "odd", f"error -30 at property {CLOCK}", f"huge at property {NAME}", properties={MEMORY: b"\1"}
    )
    (device,) = machine.json("dump").devices
    assert device["property_errors"]["CL_DEVICE_MAX_CLOCK_FREQUENCY"] == "CL_INVALID_VALUE"
    assert len(device["property_errors"]) == 3
    assert not device["property_errors"].keys() & device["properties"].keys()


@pytest.mark.parametrize("command", ["list", "dump", "bench --test copy", "check", "doctor"])
def test_a_drivers_text_stays_text(machine, command):
    machine.add_driver("odd", **QUIRKS["odd name"])
    machine.env["NO_COLOR"] = "1"
    for form in ("--plain", "--table", "--json"):
        text = machine.run(*command.split(), form).stdout
        assert text.replace("\n", "").isprintable()
        assert "[bold red]x[/] :smile:" in text
        assert "junk" not in text
        assert not re.search("^Platform #9", text, re.MULTILINE)


def test_a_drivers_text_stays_text_in_files(machine):
    machine.add_driver("odd", **QUIRKS["odd name"])
    machine.run("check", "--junit", "out.xml", "--prometheus", "out.prom")
    machine.run("doctor", "--report", "out.md")
    assert "<a>&" in ElementTree.parse(machine.folder / "out.xml").find(".//testcase").get("name")
    assert all(
        line.startswith(("#", "clinfo_py_"))
        for line in (machine.folder / "out.prom").read_text().splitlines()
    )
    assert all(
        line.startswith(("#", "    "))
        for line in (machine.folder / "out.md").read_text().splitlines()
        if line
    )


@pytest.mark.parametrize("columns", [40, 60, 80, 160])
def test_no_value_is_cut_off_on_a_terminal(machine, columns):
    name = "".join(f"{number:03}" for number in range(40))
    machine.add_driver("long", properties={NAME: icd.text(name)})
    machine.env["NO_COLOR"] = "1"
    for command in ("list", "dump"):
        text = machine.on_terminal(command, columns=columns).stdout
        assert name in re.sub(r"\s", "", text)
        assert max(map(len, text.splitlines())) <= columns


def test_a_terminal_gets_colour_and_a_pipe_does_not(machine):
    machine.add_driver("one")
    assert "\x1b[32mok" in machine.on_terminal("list").stdout
    assert "\x1b" not in machine.run("list", "--table").stdout


def test_a_terminal_in_the_c_locale_gets_ascii(machine):
    machine.add_driver("one")
    machine.env["LC_ALL"] = "C"
    result = machine.on_terminal("bench", "--sweep", "--test", "copy", "--size", "16K", "--time", "0.01")
    assert (result.status, result.stdout.isascii(), "##" in result.stdout) == (0, True, True)


@pytest.mark.parametrize("entry", [("clinfo-py",), ("python", "-m", "clinfo_py")])
def test_a_numpy_py_in_the_current_folder_is_not_imported(machine, entry):
    machine.add_driver("one")
    (machine.folder / "numpy.py").write_text("raise SystemExit('the wrong numpy')")
    assert machine.execute(*entry, "check").status == 0


@pytest.mark.parametrize("home", ["missing", "read-only"])
@pytest.mark.slow
def test_pocls_cache_is_worked_around_and_check_still_fails(machine, home):
    machine.add_runtime("pocl")
    (machine.folder / "locked").mkdir(mode=0o555)
    del machine.env["XDG_CACHE_HOME"]
    machine.env["HOME"] = str(machine.folder / "locked" / ("" if home == "read-only" else "absent"))
    listed = machine.json("list", unprivileged=True)
    assert (listed.status, listed.codes("warning")) == (0, {"cache-workaround"})
    assert "POCL_CACHE_DIR" in listed.stderr
    if home == "missing":
        checked = machine.json("check", "--type", "cpu", unprivileged=True)
        assert (checked.status, checked.codes("error")) == (1, {"cache-workaround"})
        assert checked.devices[0]["trials"]["kernel"]["outcome"] == "passed"


def test_launches_keep_to_a_kernels_own_limit_and_to_the_work_item_sizes(machine):
    machine.add_driver("kernels", "kernel-group-limit 48")
    machine.add_driver("items", properties={0x1005: icd.size(32, 32, 32)})
    result = machine.json("bench", "--test", "read,local", "--size", "1M", "--time", "0.01")
    figures = [each for device in result.devices for each in device["measurements"].values()]
    assert (result.status, [each["verified"] for each in figures]) == (0, [True] * 4), result
    assert {device["measurements"]["read"]["variant"][:4] for device in result.devices} == {"32 x"}
