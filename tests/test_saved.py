import json
from pathlib import Path

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinfo_py
from clinfo_py import Device, Finding, Measurement, Platform, Report, saved
from clinfo_py.report import Health, Trial

from . import runtimes

FIXTURE = Path(__file__).parent / "reports/version-1.json"
SCHEMA = Path(clinfo_py.__file__).parent / "report/schema.json"

text = st.text(max_size=8)
scalars = st.booleans() | st.integers(0, 2**64 - 1) | text
properties = st.dictionaries(text, scalars | st.lists(scalars, max_size=3), max_size=3)
figures = st.floats(1e-9, 1e20)
devices = st.builds(
    Device,
    id=st.just("0:0"),
    name=text,
    uuid=st.none() | text,
    properties=properties,
    health=st.builds(Health, temperature=st.none() | figures, throttling=st.none() | st.tuples(text)),
    trials=st.dictionaries(text, st.builds(Trial, detail=text), max_size=1),
    measurements=st.dictionaries(
        text, st.builds(Measurement, value=st.none() | figures, samples=st.tuples(figures)), max_size=2
    ),
)
reports = st.builds(
    Report,
    format_version=st.just(1),
    platforms=st.tuples(
        st.builds(Platform, properties=properties, devices=st.lists(devices, max_size=3).map(tuple))
    ),
    findings=st.tuples(st.builds(Finding, evidence=st.tuples(text))),
)


@given(reports, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_a_report_survives_save_and_load(report, encoding):
    loaded = saved.parse(saved.to_json(report).encode(encoding))
    assert msgspec.to_builtins(loaded) == msgspec.to_builtins(report)


@pytest.mark.parametrize("file", sorted(FIXTURE.parent.glob("version-1*.json")), ids=lambda file: file.stem)
def test_a_version_1_report_opens_whole(machine, file):
    def is_within(old, new):
        if isinstance(old, dict):
            return all(key in new and is_within(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return len(old) == len(new) and all(map(is_within, old, new))
        return old == new

    assert is_within(json.loads(file.read_text()), machine.json("dump", "--from", file).report)


def test_the_fields_that_are_fixed_are_enough(machine):
    device = {"id": "0:0", "number": 0, "name": "card", "types": ["gpu"], "status": "ok", "later": 1}
    least = {"format_version": 1, "platforms": [{"index": 0, "name": "driver", "devices": [device]}]}
    result = machine.run("list", "--from", "-", stdin=json.dumps(least).encode())
    assert result.stdout == "Platform #0: driver\n `-- Device #0: card\n"


def test_the_published_schema_is_current_and_accepts_reports(saved_check):
    assert SCHEMA.read_text() == saved.schema(), "run `make generated`"
    for report in (FIXTURE, saved_check):
        jsonschema.validate(json.loads(report.read_text()), json.loads(SCHEMA.read_text()))


@pytest.mark.parametrize("command", ["list", "dump"])
def test_a_replay_renders_as_the_live_run_did(machine, command):
    machine.add_driver("pair", "error -5 at queue on 1", devices=2)
    machine.run(command, "-o", "saved.json")
    for form in ("--plain", "--table"):
        live, replay = machine.run(command, form), machine.run(command, form, "--from", "saved.json")
        assert (replay.status, replay.stdout, replay.stderr) == (live.status, live.stdout, live.stderr)


def test_check_from_a_file_passes_only_what_was_tested(machine, saved_check):
    result = machine.run("check", "--from", saved_check, "--require", "memory>=1GiB")
    assert (result.status, "Judged only by what the file records" in result.stdout) == (0, True)
    assert machine.json("check", "--from", saved_check, "--memory").codes("error") == {"not-tested"}
    assert machine.json("check", "--from", saved_check, "--require", "fp32>1GFLOPS").status == 1
    machine.add_driver("one")
    machine.run("dump", "-o", "dump.json")
    assert machine.json("check", "--from", "dump.json").codes("error") == {"not-tested"}


@pytest.mark.parametrize(
    "command", ["list --from", "dump --from", "pick --from", "check --from", "fleet", "diff X"]
)
def test_no_driver_pyopencl_or_numpy_is_loaded(machine, saved_check, command):
    machine.add_driver("deadly", "crash at load")
    machine.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = machine.run(*command.replace("X", str(saved_check)).split(), saved_check)
    assert result.status == 0
    assert not {"numpy", "pyopencl", "clinfo_py.worker"} & set(result.stderr.split())


CAPTURE = {
    "platforms": [{"CL_PLATFORM_NAME": "driver"}, {"CL_PLATFORM_NAME": "idle"}],
    "devices": [
        {
            "online": [
                {
                    "CL_DEVICE_NAME": "card \udcff",
                    "CL_DEVICE_MAX_COMPUTE_UNITS": "<printDeviceInfo:9: get units : error -30>",
                    "CL_DEVICE_LUID_VALID_KHR": False,
                    "CL_DEVICE_LUID_KHR": "dead-beef",
                    "CL_DEVICE_FUTURE_XYZ": {"raw": 3},
                    "CL_DEVICE_DEEP_XYZ": [[None]],
                }
            ]
        }
    ],
}


def test_clinfos_json_is_imported(machine):
    result = machine.json("dump", "--from", "-", stdin=json.dumps(CAPTURE).encode())
    (device,) = result.devices
    assert (result.status, device["status"], len(result.report["platforms"])) == (0, "unchecked", 2)
    assert device["property_errors"]["CL_DEVICE_MAX_COMPUTE_UNITS"] == "CL_INVALID_VALUE"
    assert "CL_DEVICE_LUID_KHR" not in device["properties"]
    assert (device["properties"]["CL_DEVICE_FUTURE_XYZ"], device["properties"]["CL_DEVICE_DEEP_XYZ"]) == (
        {"raw": 3},
        "[[null]]",
    )


def test_clinfos_json_without_a_platform_is_no_device(machine):
    assert machine.shell(f"{runtimes.tool('clinfo')} --json | clinfo-py list --from -").status == 3


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent="\t").encode("utf-8-sig"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(machine, resave):
    clean = machine.run("dump", "--from", FIXTURE)
    assert machine.run("dump", "--from", "-", stdin=resave(FIXTURE.read_text())).stdout == clean.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"format_version": 1, "platforms": [{"ind', "truncated"),
        (b'{"format_version": 2, "platforms": []}', "upgrade"),
        (b'{"format_version": 2, "machines": {}}', "upgrade"),
        (b'{"format_version": 1, "platforms": [{"index": "0"}]}', "$.platforms[0].index"),
        (b'{"name": "package"}', "neither a report"),
        (b"Number of platforms    1\n", "no platform follows"),
        (b"\x89PNG\r\n\x1a\n\0\0", "neither a report"),
        (b'```json\n{\n "format_version": 1}\n```', "missing required field"),
        (b'{"format_version": 1, "platforms": []}\n' * 2, "2 reports"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_gets_one_line(machine, content, cause):
    (machine.folder / "wrong.json").write_bytes(content)
    machine.run("list", "--from", "wrong.json").assert_refused("wrong.json", cause)


@pytest.mark.parametrize(
    "command", ["dump --table", "pick", "check --require memory>1G --prometheus out.prom"]
)
def test_absurd_numbers_in_a_file_are_only_numbers(machine, saved_check, command):
    report = json.loads(saved_check.read_text())
    device = report["platforms"][0]["devices"][0]
    device["health"]["memory_used"] = 10**400
    device["properties"] |= dict.fromkeys(
        ["CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_MAX_COMPUTE_UNITS"], 10**400
    )
    assert machine.run(*command.split(), "--from", "-", stdin=json.dumps(report).encode()).status == 0


@pytest.mark.parametrize("item", [b"[],", b"[[[[]]]],", b"{},", b"1.5,", b'"ab",'])
def test_a_file_of_countless_small_values_is_refused_within_little_memory(machine, item):
    content = b'{"platforms": [' + item * (60_000_000 // len(item)) + b"0]}"
    command = "ulimit -v 1500000; clinfo-py list --from -"
    machine.execute("bash", "-c", command, stdin=content).assert_refused("too many for a report")


def test_a_file_over_the_limit_is_refused(machine):
    machine.shell("truncate -s 1T huge.json; clinfo-py list --from huge.json").assert_refused("64 MiB")
    machine.run("list", "--from", "/dev/zero").assert_refused("64 MiB")
