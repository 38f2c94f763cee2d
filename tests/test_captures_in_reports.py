"""A paste stands among other output in a bug report, and was copied from a window."""

import re

import pytest

import clinfo_py
from clinfo_py import UsageError

from .captures import AMD_LAYOUT, codes, read

DIED = AMD_LAYOUT.partition("  Platform ID:")[0]
ROCMINFO = "  Name:      Example Processor\n  Profile:      FULL_PROFILE\n  Device Type:      CPU\n"
EXTENSIONS = "cl_khr_fp64 cl_amd_media_ops cl_amd_media_ops2 cl_amd_device_attribute_query cl_khr_fp16"


def values(report):
    return [each.properties for each in (*report.platforms, *report.devices)]


def assert_no_wrong_value(part, whole):
    for some, everything in zip(values(part), values(whole), strict=False):
        assert some == {name: everything[name] for name in some}


@pytest.mark.parametrize("between", ["ERROR: clBuildProgram(-11)\n", "me@box:~$ rocminfo\n", "$ rocminfo\n"])
def test_the_next_program_gives_no_name_to_a_device_that_was_cut_off(between):
    report = read(DIED + between + ROCMINFO)
    assert len(report.devices) == 1
    assert_no_wrong_value(report, read(AMD_LAYOUT))


def test_a_sentence_that_begins_like_a_label_is_no_value():
    (device,) = read(DIED + "\nVersion: the newest\nDriver version: as shipped\nName: Kim\n").devices
    assert not device.properties.keys() & {"CL_DEVICE_VERSION", "CL_DRIVER_VERSION"}


@pytest.mark.parametrize("error", ["ERROR: clBuildProgram(-11)", "Segmentation fault (core dumped)"])
def test_the_error_that_stopped_clinfo_is_quoted(error):
    assert error in read(f"{DIED}{error}\n").capture_notes[0].message


@pytest.mark.parametrize("width", [76, 80, 100])
@pytest.mark.parametrize("is_folded", [False, True])
def test_a_value_at_the_edge_of_a_window_is_unknown(width, is_folded):
    whole = re.sub(r"cl_khr_fp64 .*", EXTENSIONS, AMD_LAYOUT).expandtabs()
    whole = whole.replace("Example Board 16GB", "Example Board " * 6)
    shown = [
        line[start : start + width]
        for line in whole.splitlines()
        for start in range(0, max(len(line), 1) if is_folded else 1, width)
    ]
    report = read("\n".join(shown) + "\n")
    assert "capture-not-understood" in codes(report)
    assert_no_wrong_value(report, read(whole))


def test_a_list_that_ends_within_a_common_extension_is_unknown():
    report = read(AMD_LAYOUT.replace("cl_khr_fp16", "cl_khr_global_int32_ext"))
    assert [each.has_feature("fp16") for each in report.devices] == [None, None]


def test_a_folded_string_of_json_is_not_understood(pastes):
    broken = pastes["--json"].replace("FULL_PROFILE", "FULL_PRO\nFILE")
    assert read(broken).devices[0].properties["CL_DEVICE_PROFILE"] == "FULL_PRO\nFILE"
    report = read(broken.replace(', "CL_', ',\n"CL_').replace("}, ", "},\n"))
    assert codes(report) == {"capture-not-understood"}
    assert_no_wrong_value(report, read(pastes["--json"]))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: f"It prints: {text}",
        lambda text: f"`{text.strip()}`\n",
        lambda text: f"Why Number of platforms    1\n\n{text}",
        lambda text: text.replace("_", "\\_"),
        lambda text: text.replace("gfx906", "**gfx906**"),
        lambda text: re.sub(r"(Name:.*gfx906)", r"**\1**", text),
        lambda text: text.replace("gfx906", "gfx906   <-- this one"),
    ],
)
def test_what_a_reporter_adds_changes_no_value(change):
    assert values(read(change(AMD_LAYOUT))) == values(read(AMD_LAYOUT))


@pytest.mark.parametrize("name", ["a <br> b [code] c", "=1+1", '"format_version"', "a **b** c"])
def test_a_name_that_looks_like_markup_stays_as_it_is(name):
    assert read(AMD_LAYOUT.replace("gfx906", name)).devices[0].name == name


def test_grep_gives_no_device_the_memory_of_the_next():
    sizes = [(4000, 1000, 64), (9000, 2000, 32)]
    form = "Global memory size    {}\nMax memory allocation    {}\nLocal memory size    {}\n"
    form += "Local memory type    Local\n"
    devices = read("".join(form.format(*each) for each in sizes)).devices
    assert [each.properties.get("CL_DEVICE_GLOBAL_MEM_SIZE") for each in devices] == [None, 9000]


def test_grep_makes_no_platform_of_a_heading(pastes):
    kept = "".join(line for line in pastes[""].splitlines(keepends=True) if "platform" in line.lower())
    kept = re.sub(r"(?m)^.*NULL.*\n", "", kept)
    assert [each.name for each in read(kept).platforms] == [each.name for each in read(pastes[""]).platforms]


def test_the_devices_that_grep_keeps_of_a_list_are_one_capture():
    report = read(" `-- Device #0: Processor\n +-- Device #0: Card\n `-- Device #1: Card\n")
    assert ([each.id for each in report.devices], report.may_lack_devices) == (["0:0", "1:0", "1:1"], True)


def test_two_nodes_of_pdsh_are_two_captures():
    lines = ["Platform #0: Maker\n", " `-- Device #0: Card\n"]
    with pytest.raises(UsageError, match="2 captures"):
        read("".join(f"{node}: {line}" for node in ("ash", "oak") for line in lines))


@pytest.mark.parametrize(
    "text",
    [
        "OpenCL Platform #1: Maker\n=====\n* Device #1: Card, 2028/8112 MB allocatable\n",
        "Bought in May\nDriver version: 5\nName: rack 3\nVendor: Maker\nVersion: 3\n\n",
    ],
)
def test_other_text_is_no_capture(text):
    with pytest.raises(UsageError, match="neither a report"):
        read(text)


def test_notes_in_a_folder_are_no_node_but_an_empty_capture_is(tmp_path):
    files = {"n1": AMD_LAYOUT, "n2": "", "README": "Rack 3", "notes": "Once:\nNumber of platforms    0\n"}
    for name, text in files.items():
        (tmp_path / f"{name}.txt").write_text(text)
    fleet = clinfo_py.fleet(tmp_path)
    assert (fleet.recheck, fleet.drain, len(fleet.findings)) == ("n2", "", 1)


def test_a_fence_does_not_make_a_cut_list_of_extensions_whole(pastes):
    start = pastes["rich"].index("  Device Extensions  ")
    cut = pastes["rich"][: pastes["rich"].index("cl_nv_device", start) + len("cl_nv_device")]
    report = read(f"```\n{cut}\n```\nAny idea?\n")
    assert "capture-incomplete" in codes(report)
    assert "CL_DEVICE_EXTENSIONS" not in report.devices[0].properties


def test_the_null_platform_costs_no_platform_its_properties(pastes):
    assert values(read(pastes["--null-platform"])) == values(read(pastes[""]))


def test_a_gap_that_ends_in_the_trials_of_the_null_platform_adds_no_platform(pastes):
    head = pastes[""].partition("  Max compute units")[0]
    names = re.search(r"(  Platform Name.*\n)Number of devices.*\n(  Device Name.*\n)", head)
    report = read(f"{head}[...]\n{names[1]}{names[2]}ICD loader properties\n")
    assert len({each.name for each in report.platforms}) == len(report.platforms)
