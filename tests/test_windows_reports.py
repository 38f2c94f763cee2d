"""What is made of a Windows machine's report, on any system."""

import re

import pytest
from msgspec.structs import replace

from clinfo_py.remedies import worded
from clinfo_py.report import Action, Device, Driver, Gpu, Host, Loader, Platform, Report, Scope, kinds
from clinfo_py.report.host import COMPATIBILITY_PACK, VENDORS_KEY
from clinfo_py.report.identity import count_physical, without_translated_repeats
from clinfo_py.rules.diagnosis import diagnose
from clinfo_py.rules.ranking import best_device
from clinfo_py.rules.redaction import redact
from clinfo_py.rules.selection import parse_selection
from clinfo_py.rules.suitability import Needs
from clinfo_py.rules.verdict import Terms, judge

from . import icd
from .machine import VENDOR_ID, cards

WINDOWS = Host(family="windows")
LINUX_WORDS = re.compile(
    r"kernel's|sudo|Unix|ulimit|/etc|\.icd|or PoCL|LD_|OCL_ICD_VENDORS|udev|container|package that"
)
# Only facts that a Windows host never has lead to these.
LINUX_SECTIONS = ("the card", "the kernel's side", "where it runs")
LINUX_KINDS = {
    *(kind for name in LINUX_SECTIONS for kind in kinds.SECTIONS[f"Why a device is missing: {name}"]),
    *(kinds.DEVICE_NODE_DENIED, kinds.DEVICE_NODE_MISSING, kinds.WSL),
}
ADAPTER = r"HKLM\SYSTEM\CurrentControlSet\Control\Class\{4d36e968-e325-11ce-bfc1-08002be10318}\0001"


def windows_report(gpus, libraries, *platforms, drivers=(), other_loaders=()):
    """Each platform is its name and its devices, and each of those a name, a vendor and an address."""
    made = [
        Platform(
            index,
            platform,
            library=drivers[index].library if index < len(drivers) else None,
            devices=tuple(
                Device(
                    f"{index}:{each}",
                    0,
                    name,
                    ("gpu",),
                    "ok",
                    None,
                    platform,
                    vendor,
                    place,
                    ordinal=each,
                    properties={"CL_DEVICE_MAX_COMPUTE_UNITS": 1},
                )
                for each, (name, vendor, place) in enumerate(devices)
            ),
        )
        for index, (platform, *devices) in enumerate(platforms)
    ]
    drivers += tuple(Driver(ADAPTER, rf"C:\Windows\System32\DriverStore\{name}") for name in libraries)
    loader = Loader("OpenCL.dll", folder=VENDORS_KEY, platforms=tuple(each.name for each in made))
    host = Host(family="windows", gpus=gpus, drivers=drivers, loader=loader, other_loaders=other_loaders)
    return diagnose(Report(format_version=1, host=host, platforms=tuple(made), scope=Scope()))


GEFORCE, RADEON = Gpu("nvidia", "0000:01:00.0", "nvlddmkm"), Gpu("amd", "0000:02:00.0", "amdkmdag")
ON_12 = ("OpenCLOn12", ("GeForce", "nvidia", None), ("Microsoft Basic Render Driver", "microsoft", None))
CUDA = ("CUDA", ("GeForce", "nvidia", GEFORCE.address))


def checked(report):
    terms = Terms(parse_selection((), ()), Needs(), 0, None, 0, strict=False, allow_busy=False, trials=())
    return {each.code: each.severity for each in judge(report, terms).findings}


def test_no_advice_for_windows_speaks_of_linux():
    # The rule about adapters gives its own advice for a missing display driver.
    possible = set(kinds.KINDS.values()) - LINUX_KINDS - {kinds.KERNEL_DRIVER_MISSING}
    advice = {kind.code: worded(kind.finding("", ""), WINDOWS).advice for kind in possible}
    assert {code: text for code, text in advice.items() if LINUX_WORDS.search(text)} == {}


@pytest.mark.parametrize(
    ("library", "source", "command"),
    [
        (
            r"C:\Program Files (x86)\a.dll",
            VENDORS_KEY,
            r'/v "C:\Program Files (x86)\a.dll" /t REG_DWORD /d 1',
        ),
        (r"C:\$(calc)\O'Neil.dll", VENDORS_KEY, r"/v 'C:\$(calc)\O''Neil.dll' /t"),
        ("a.dll", ADAPTER, f"-LiteralPath 'Registry::{ADAPTER}'"),
        ("OpenCLOn12.dll", COMPATIBILITY_PACK, "Remove-AppxPackage"),
    ],
)
def test_a_driver_is_unregistered_where_it_is_registered(library, source, command):
    finding = worded(kinds.NOT_A_DRIVER.finding("", "", Action.UNREGISTER_DLL.step(library, source)), WINDOWS)
    assert (command in finding.command, finding.advice.count("administrator")) == (True, 1), finding
    assert worded(finding, WINDOWS) == finding


def test_openclon12_is_no_second_card_and_is_not_picked():
    report = windows_report(
        (GEFORCE,), ["nvopencl64.dll"], ON_12, ("CUDA", ("GeForce", "nvidia", GEFORCE.address))
    )
    assert report.findings == ()
    assert count_physical(report.devices) == 1
    assert best_device(report, parse_selection((), ()), Needs(), "flops").platform == "CUDA"


def test_openclon12_does_not_stand_in_for_a_lost_driver():
    (finding,) = windows_report((GEFORCE,), ["nvopencl64.dll"], ON_12).findings
    assert (finding.code, finding.command, "OpenCLOn12" in finding.evidence[-1]) == (
        "gpu-lost",
        "eventvwr /c:System",
        True,
    )


def test_two_cards_of_one_vendor_may_have_a_driver_each():
    gpus = (Gpu("intel", "0000:00:02.0", "igfx", integrated=True), Gpu("intel", "0000:03:00.0", "igfxnd"))
    platforms = (
        ("Intel HD", ("UHD 630", "intel", None)),
        ("Intel Graphics", ("Arc", "intel", gpus[1].address)),
    )
    assert windows_report(gpus, ["a\\igdrcl64.dll", "b\\igdrcl64.dll"], *platforms).findings == ()


@pytest.mark.parametrize(
    ("others", "severity"), [([], "warning"), ([("AMD", ("gfx1100", "amd", None))], "info")]
)
def test_a_disabled_card_is_only_noted_while_another_works(others, severity):
    disabled = Gpu("nvidia", "0000:01:00.0", "nvlddmkm", instance=r"PCI\VEN_10DE&DEV_2684\4&1", problem=22)
    finding = windows_report((disabled, *[RADEON] * len(others)), ["amdocl64.dll"], *others).findings[0]
    assert (finding.code, finding.severity) == ("gpu-disabled", severity)
    assert finding.command == f'pnputil /enable-device "{disabled.instance}"'


@pytest.mark.parametrize(
    ("card", "drivers", "code", "severity"),
    [
        (replace(RADEON, problem=43), (), "gpu-stopped", "error"),
        (replace(RADEON, problem=14), (), "restart-pending", "error"),
        (RADEON, (), "gpu-lost", "error"),
        (RADEON, (Driver(ADAPTER, "amdocl64.dll", "missing"),), "library-missing", "error"),
        (replace(RADEON, kernel_driver=None), (), "kernel-driver-missing", "warning"),
        (replace(RADEON, integrated=True), (), "gpu-without-driver", "warning"),
        (replace(RADEON, model=0x68F9), (), "gpu-without-driver", "warning"),
    ],
)
def test_a_discrete_card_under_its_vendors_display_driver_is_expected(card, drivers, code, severity):
    assert checked(windows_report((GEFORCE, card), ["nvopencl64.dll"], CUDA, drivers=drivers)) == {
        code: severity
    }


@pytest.mark.parametrize(
    ("library", "severity"),
    [("nvopencl64.dll", "info"), ("nvopencl.dll", "info"), ("amdocl64.dll", "info"), ("own.dll", "warning")],
)
def test_a_value_that_an_earlier_driver_left_behind_is_no_warning(library, severity):
    stale = Driver(VENDORS_KEY, rf"C:\Windows\System32\{library}", "missing")
    report = windows_report((GEFORCE,), ["nvopencl64.dll"], CUDA, drivers=(stale,))
    assert checked(report) == {"library-missing": severity}


def test_a_card_that_direct3d_lists_for_each_virtual_display_counts_once():
    on_12 = (*ON_12, ("GeForce", "nvidia", None), *[("Adreno", "qualcomm", None)] * 2)
    devices = windows_report((GEFORCE,), ["nvopencl64.dll"], CUDA, on_12).devices
    assert [each.id for each in without_translated_repeats(devices)] == ["0:0", "1:3"]
    assert count_physical(devices) == 2


def test_together_measures_no_card_beside_itself(machine):
    machine.add_driver("own", **cards("nvidia", 1, 2))
    named = {0x0902: icd.text("OpenCLOn12")}
    machine.add_driver("layer", properties={VENDOR_ID: icd.uint(0x10DE)}, platform_properties=named)
    result = machine.json("bench", "--together", "--test", "h2d", "--size", "64K", "--time", "0.02s")
    measured = [each["name"] for each in result.devices if each["measurements"]["h2d"]["value"]]
    assert (result.status, measured) == (0, ["nvidia card"] * 2), result


@pytest.mark.parametrize("other", [VENDORS_KEY, ADAPTER.replace("0001", "0000")])
def test_no_remedy_for_a_duplicate_removes_an_adapters_own_driver(other):
    drivers = (Driver(ADAPTER, r"C:\new\nvopencl64.dll"), Driver(other, r"C:\old\nvopencl64.dll"))
    (finding,) = windows_report((GEFORCE,), [], CUDA, CUDA, drivers=drivers).findings
    assert (finding.code, "OpenCLDriverName" in (finding.command or "")) == ("duplicate-device", False)
    assert r"C:\old" in finding.command if other == VENDORS_KEY else "one version" in finding.advice


def test_a_loader_that_predates_the_compatibility_pack_is_no_warning():
    pack = Driver(COMPATIBILITY_PACK, "OpenCLOn12.dll", "passed-over")
    newer = Loader("pyopencl.dll", bundled=True, platforms=("CUDA", "OpenCLOn12"))
    report = windows_report((GEFORCE,), ["nvopencl64.dll"], CUDA, drivers=(pack,), other_loaders=(newer,))
    assert checked(report) == {"driver-skipped": "info"}


def test_an_adapters_driver_that_the_loader_leaves_out_can_be_registered():
    own = Driver(ADAPTER, r"C:\store\nvopencl64.dll", "passed-over")
    finding = windows_report((GEFORCE,), [], drivers=(own,)).findings[0]
    assert ("old OpenCL.dll" in finding.advice, own.library in finding.command) == (True, True)


def redacted(texts):
    host = Host("Lab-Pc", family="windows", environment=dict(zip(map(str, range(99)), texts, strict=False)))
    return list(
        redact(Report(format_version=1, host=host, platforms=()), set(), "").host.environment.values()
    )


def test_no_shape_of_windows_home_leaves_its_user():
    shapes = [
        *(r"C:\Users\NAME", r"c:\users\NAME", r"C:/Users/NAME", r"C:\\Users\\NAME", r"\\?\C:\USERS\NAME"),
        *(r"C:\Users\Ann O'NAME", r"C:\Users\Ann (NAME)", r"C:\Users\NAME.CORP", r"C:\Users\NAME~1"),
        *(r"C:\Documents and Settings\NAME", r"D:\home\NAME", r"\\corp-files\homes$\NAME", r"E:\Work\NAME"),
        *(r"C:\Users\x\OneDrive - NAME Corp", r"C:\a.dll;C:\Users\NAME", r"\\LAB-PC\Users\NAME"),
    ]
    found = redacted(
        [shape.replace("NAME", f"zq{index}x") + r"\bin\a.dll" for index, shape in enumerate(shapes)]
    )
    assert [
        each for each in found if re.search("(?i)zq|Ann|corp|lab", each) or not each.endswith(r"\bin\a.dll")
    ] == []
    assert redacted([r"in C:\Users\Ann Smith, and", r"D:\Ann Smith\a.dll"]) == [
        "in ~, and",
        r"D:\<user>\a.dll",
    ]


def test_windows_own_paths_stay_whole():
    paths = [
        r"C:\Windows\System32\DriverStore\FileRepository\nv_dispi.inf_amd64_1a2b3c4d5e6f7a8b\nvopencl64.dll",
        r"C:\Program Files (x86)\Common Files\Intel\Shared Libraries\bin\intelocl64.dll",
        r"C:\ProgramData\vendor\data\cache.dll",
        ADAPTER,
        r"PCI\VEN_10DE&DEV_2684&SUBSYS_16F310DE&REV_A1\4&1B2C3D&0&0008",
    ]
    assert redacted(paths) == paths
