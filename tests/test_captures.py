"""Each layout of clinfo's gives the values that the machine has, and every command takes it."""

import re
from itertools import permutations

import pytest

import clinfo_py
from clinfo_py import UsageError, saved
from clinfo_py.properties.clinfo_words import WORDS
from clinfo_py.properties.names import INTEROP
from clinfo_py.properties.table import QUERIES_BY_NAME

from . import captures, runtimes
from .captures import AMD_LAYOUT, clinfo, codes, read

# clinfo's text and raw layouts never print this flag for double or half precision.
UNPRINTED_FLAG = "CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT"
# For these, the text prints another property's value or none at all.
UNPRINTED = {"CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL"} | {
    name for name in QUERIES_BY_NAME if "FP_ATOMIC" in name
}


def printed_values(report):
    def printed(name, value):
        is_shortened = name in {"CL_DEVICE_DOUBLE_FP_CONFIG", "CL_DEVICE_HALF_FP_CONFIG"}
        return [flag for flag in value if flag != UNPRINTED_FLAG] if is_shortened else value

    return [
        {name: printed(name, value) for name, value in each.properties.items() if name not in UNPRINTED}
        for each in (*report.platforms, *report.devices)
    ]


def assert_no_difference(reports):
    for old, new in permutations(reports, 2):
        assert clinfo_py.diff(old, new).changes == ()


@pytest.mark.parametrize("runtime", [*runtimes.NAMES, "every property"])
def test_text_raw_and_json_of_one_machine_give_equal_values(machine, runtime):
    if runtime == "every property":
        captures.add_driver_with_every_property(machine)
    else:
        # PoCL otherwise works out its memory from what is free.
        machine.env["POCL_MEMORY_LIMIT"] = "1"
        machine.add_runtime(runtime)
    text, raw, json, everything = (
        read(clinfo(machine, *options)) for options in ([], ["--raw"], ["--json"], ["--json", "-A"])
    )
    assert printed_values(text) == printed_values(raw) == printed_values(json)
    assert len(text.devices[0].properties) > (180 if runtime == "every property" else 65)
    assert text.findings == raw.findings == json.findings == everything.findings == ()
    assert_no_difference([text, raw, json, everything, read(machine.json("dump").stdout)])


@pytest.mark.slow
def test_no_option_of_clinfos_makes_a_difference(pastes):
    whole = read(pastes["dump"])
    for name, text in pastes.items():
        if name not in {"amd", "rich"}:
            assert clinfo_py.diff(whole, read(text)).passed, name
            assert clinfo_py.diff(read(text), whole).passed, name
            assert "capture-not-understood" not in codes(read(text)), name


@pytest.mark.parametrize(
    ("form", "devices", "notes"),
    [
        ("-l", ["0:0 nvidia card", "0:1 nvidia card", "1:0 Old  card (rev. 2)"], set()),
        ("-l --raw", ["0:0 nvidia card", "0:1 nvidia card", "1:0 Old  card (rev. 2)"], set()),
        (
            "-l --json",
            ["0:0 nvidia card", "0:1 nvidia card", "1:0 Old  card (rev. 2)"],
            {"capture-selective"},
        ),
        ("--null-platform", ["0:0 nvidia card", "0:1 nvidia card", "1:0 Old  card (rev. 2)"], set()),
        ("-d 0:1", ["0:0 nvidia card"], {"capture-selective"}),
        ("-d 0:1 --raw", ["0:1 nvidia card"], {"capture-selective"}),
        ("-d 1:0 --json", ["0:0 Old  card (rev. 2)"], {"capture-selective"}),
        (
            "--prop name",
            ["0:0 nvidia card", "0:1 nvidia card", "1:0 Old  card (rev. 2)"],
            {"capture-incomplete"},
        ),
    ],
)
def test_a_selection_gives_its_devices_and_says_that_it_is_one(pastes, form, devices, notes):
    report = read(pastes[form])
    assert ([f"{each.id} {each.name}" for each in report.devices], codes(report)) == (devices, notes)


@pytest.mark.parametrize("form", ["", "--raw", "--json", "-d 0:1", "-d 1:0 --json"])
def test_a_changed_value_is_a_difference(pastes, form):
    changes = clinfo_py.diff(
        read(pastes["dump"]), read(pastes[form].replace("1073741824", "1073741825"))
    ).changes
    assert {(each.name, each.new) for each in changes} == {("CL_DEVICE_GLOBAL_MEM_SIZE", 1073741825)}


def test_a_device_that_a_whole_list_lacks_is_a_difference(pastes):
    shorter = pastes["-l"].replace(" +-- Device #0: nvidia card\n `-- Device #1", " `-- Device #0")
    (change,) = clinfo_py.diff(read(pastes["dump"]), read(shorter)).changes
    assert (change.kind, change.subject) == ("removed", "0:1")


def test_amds_layout_is_read():
    report = read(AMD_LAYOUT)
    card, processor = report.devices
    assert (codes(report), report.platforms[0].properties["CL_PLATFORM_PROFILE"]) == (set(), "FULL_PROFILE")
    assert (card.name, card.types, card.pci_address, card.vendor_family) == (
        "gfx906",
        ("gpu",),
        "0000:c1:00.0",
        "amd",
    )
    assert (processor.types, processor.integer("CL_DEVICE_GLOBAL_MEM_SIZE")) == (("cpu",), 8 << 30)
    assert card.properties.items() >= {
        "CL_DEVICE_VENDOR_ID": 0x1002,
        "CL_DEVICE_MAX_CLOCK_FREQUENCY": 1801,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 512, 256],
        "CL_DEVICE_SINGLE_FP_CONFIG": ["CL_FP_INF_NAN", "CL_FP_ROUND_TO_NEAREST", "CL_FP_FMA"],
        "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "CL_DEVICE_LOCAL_MEM_TYPE": "CL_LOCAL",
        "CL_DEVICE_ERROR_CORRECTION_SUPPORT": False,
        "CL_DEVICE_ENDIAN_LITTLE": True,
    }.items()  # fmt: skip
    assert [card.has_feature(name) for name in ("fp64", "gl_sharing", "svm")] == [True, False, None]


@pytest.mark.parametrize(
    ("flag", "outcome"),
    [("CL_FP_FMA", "suits"), ("CL_FP_DENORM", "lacks"), (UNPRINTED_FLAG, "unknown")],
)
def test_a_flag_that_a_layout_does_not_print_is_unknown(flag, outcome):
    report = clinfo_py.check(source=read(AMD_LAYOUT), require=f"single_fp_config={flag}")
    assert report.devices[0].suitability.outcome == outcome
    assert ("requirement-failed" in codes(report), report.passed) == (outcome == "lacks", False)


def test_amds_clinfo_gives_no_type_for_a_device_of_several():
    report = read(AMD_LAYOUT.replace("CL_DEVICE_TYPE_CPU\n", ""))
    assert ([each.types for each in report.devices], codes(report)) == ([("gpu",), ()], set())


@pytest.mark.parametrize(
    "text",
    [
        "Number of platforms   0\n",
        "#PLATFORMS 0",
        '{ "platforms" : [ ] }',
        "ERROR: clGetPlatformIDs(-1001)\n",
    ],
)
def test_a_capture_of_a_machine_without_platforms_has_no_device(text):
    assert (codes(read(text)), read(text).exit_status) == ({"no-device"}, 3)


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("Device Topology (AMD)   PCI-E, ffffffc1:00.0", {"CL_DEVICE_TOPOLOGY_AMD": "0000:c1:00.0"}),
        (
            "Device Topology (NV)   PCI-E, 3b:00.1",
            {"CL_DEVICE_PCI_BUS_ID_NV": 59, "CL_DEVICE_PCI_SLOT_ID_NV": 1},
        ),
        ("Global Memory cache line   64 bytes", {"CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE": 64}),
        ("Latest comfornace test passed   v2021", {"CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED": "v2021"}),
        ("Available core IDs   0-2, 16", {"CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM": 0x10007}),
        ("Supported partition types   none specified", {"CL_DEVICE_PARTITION_PROPERTIES": []}),
        ("Max clock frequency   fast", None),
        ("Global memory size   3.8GiB", None),
        ("Global memory size   1,073,741,824", None),
        ("Device UUID   xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", None),
        ("Driver Version   : 535.1", None),
        ("Max quantum bits   12", None),
    ],
)
def test_older_versions_lines_are_read_and_others_are_counted(line, values):
    def paste(line):
        return read(
            f"Device Name  card\nDevice Type  GPU\nDevice Vendor ID  0x1\n{line}\nLinker Available  No\n"
        )

    added = {
        name: value
        for name, value in paste(line).devices[0].properties.items()
        if name not in paste("").devices[0].properties
    }
    quoted = [each.evidence for each in paste(line).findings if each.code == "capture-not-understood"]
    assert (added, quoted) == ((values, []) if values else ({}, [(f"4: {' '.join(line.split())}",)]))


def test_a_value_in_json_that_clinfo_would_not_write_is_counted_and_blames_no_driver(pastes):
    report = clinfo_py.select(read(pastes["--json"].replace("1073741824", '"much"', 1)))
    assert [each.evidence for each in report.findings] == [('"CL_DEVICE_GLOBAL_MEM_SIZE" : "much"',)]
    assert clinfo_py.diff(read(pastes["dump"]), report).passed


def test_amds_peers_in_bare_hexadecimal_are_counted(pastes):
    peers = '"CL_DEVICE_P2P_DEVICES_AMD" : [ 0x55d01000a000, 0x55d01000b000 ], "CL_DEVICE_VENDOR" '
    report = read("warning: old kernel\n" + pastes["--json"].replace('"CL_DEVICE_VENDOR" ', peers))
    assert [each.properties["CL_DEVICE_P2P_DEVICES_AMD"] for each in report.devices] == [2, 2, 2]
    assert [each.message for each in report.findings] == ["1 line around it was left out."]


def test_offline_devices_are_no_devices_of_the_machine(pastes):
    offline = "\nNumber of offine devices (AMD)   2\n" + "  Device Name  gfx1\n  Device Type  GPU\n\n" * 2
    report = read(pastes[""].replace("\nNULL platform", f"{offline}NULL platform"))
    assert report.platforms == read(pastes[""]).platforms
    assert [each.message[:26] for each in report.findings] == ["Left out 2 offline devices"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("", ""),
        ("", "--raw"),
        ("--json", "--json"),
        ("--json", ""),
        ("-l", "-l"),
        ("amd", ""),
        ("", "-d 0:1"),
        ("-d 0:1", "-d 0:1"),
    ],
)
def test_two_captures_in_one_file_are_refused(pastes, first, second):
    with pytest.raises(UsageError, match="holds 2 captures"):
        read(f"before:\n{pastes[first]}\nafter:\n{pastes[second]}")


def test_a_list_beside_the_full_capture_is_said(pastes):
    report = read(pastes["-l"] + pastes[""])
    assert (report.platforms, codes(report)) == (read(pastes[""]).platforms, {"capture-repeated"})


@pytest.mark.parametrize(
    "text",
    [
        "Dear support,\nmy Device Name is a secret.\nVersion: 3\n",
        "Agent 1\n  Name: gfx90a\n  Profile: BASE_PROFILE\n  Device Type: GPU\n  Vendor Name: AMD\n",
        "* Device #1: Example GPU, 8192 MB\n* Device #2: Other GPU\n",
        "1: first\n2: second\n3: third\n",
        "CL_PLATFORM_NAME : Example\nCL_DEVICE_NAME : card\nCL_DEVICE_VENDOR = them\n",
        '{"platforms": ["linux", "win32"], "name": "package"}',
        '{"platforms": [{"os": "linux"}]}',
        "Number of platforms 1 Platform Name Example Platform Vendor Them Number of devices 1",
        "Platform #0: one\n `-- Device #0: card [failed: CL_OUT_OF_RESOURCES]\n",
    ],
)
def test_text_that_is_no_capture_is_refused(text):
    with pytest.raises(UsageError):
        read(text)


def test_our_own_text_is_read_right_or_refused(machine, pastes):
    (machine.folder / "dump.json").write_text(pastes["dump"])
    assert read(machine.run("list", "--from", "dump.json").stdout).devices == read(pastes["-l"]).devices
    for command in ("dump --plain", "dump --table", "check"):
        with pytest.raises(UsageError, match="neither a report"):
            read(machine.run(*command.split(), "--from", "dump.json").stdout)


def test_our_own_report_is_found_in_a_mail(pastes):
    quoted = "".join(f"> {line}\n" for line in f"$ clinfo-py dump --json\n{pastes['dump']}".splitlines())
    assert saved.to_json(read(f"See:\n{quoted}\nThanks")) == saved.to_json(read(pastes["dump"]))
    with pytest.raises(UsageError, match="start is cut off"):
        read(pastes["dump"][100:])


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("\n" * 500_001 + "x", "500,000 lines"),
        ("".join(f"Platform #{index}: x\n" for index in range(1002)), "1,000 platforms"),
        ("Device Name  x\n" * 10_001, "10,000 devices"),
    ],
    ids=["lines", "platforms", "devices"],
)
def test_a_capture_past_a_limit_is_refused(text, limit):
    with pytest.raises(UsageError, match=limit):
        read(text)


def test_every_word_is_that_of_a_known_constant():
    assert WORDS.keys() - set(INTEROP.values()) <= {
        name for query in QUERIES_BY_NAME.values() for name in query.kind.names.values()
    }


def test_the_commands_say_what_a_cut_paste_lacks_and_hold_it_against_nobody(machine, pastes):
    text = pastes[""]
    cut = text[: text.index("1073741824") + 4]
    (machine.folder / "nodes").mkdir()
    for name, content in {
        "a.txt": text,
        "b.txt": pastes["--raw"],
        "c.txt": cut,
        "d.json": pastes["--json"],
    }.items():
        (machine.folder / "nodes" / name).write_text(content)
    (machine.folder / "nodes/README.txt").write_text("These are from the old cluster.\n")

    listed = machine.run("list", "--plain", "--from", "-", stdin=cut.encode("utf-16"))
    assert (listed.status, "Device #0: nvidia card" in listed.stdout) == (0, True)
    assert "cut off" in listed.stderr
    assert "CL_DEVICE_GLOBAL_MEM_SIZE may be cut short" in listed.stderr

    difference = machine.run("diff", "nodes/a.txt", "nodes/c.txt")
    assert (difference.status, difference.stdout, "newer capture: It is cut off" in difference.stderr) == (
        0,
        "",
        True,
    )

    check = machine.json("check", "--from", "nodes/c.txt", "--min-devices", "3", "--require", "memory>1GiB")
    assert (check.status, check.codes("error")) == (1, {"not-tested"})

    machine.run("fleet", "nodes", "-o", "nodes/a.txt").assert_refused("a node's report")
    fleet = machine.json("fleet", "nodes").report
    assert (fleet["nodes"], [group["hosts"] for group in fleet["groups"]]) == (4, [["a", "b", "d"]])
    assert [(each["subject"], each["code"]) for each in fleet["findings"]] == [("c", "capture-incomplete")]
    assert (fleet["drain"], fleet["recheck"]) == ("", "c")


def test_a_fleet_compares_captures_by_what_each_shows(pastes):
    newer = re.sub(r"(Driver Version +)\S+", r"\g<1>99.0", pastes[""])
    fleet = clinfo_py.fleet([read(text) for text in (pastes["-l"], newer, pastes[""], pastes["--raw"])])
    assert [len(group.hosts) for group in fleet.groups] == [3, 1]
    assert all("CL_DRIVER_VERSION 99.0" in line for line in fleet.groups[1].differences)
    assert (len(fleet.groups[1].differences), fleet.findings) == (2, ())


def test_a_paste_that_ends_before_any_device_is_no_machine_without_devices(machine, pastes):
    result = machine.json("check", "--from", "-", stdin=pastes[""].partition("Number of devices")[0].encode())
    assert (result.status, result.codes("warning")) == (3, {"capture-incomplete"})
