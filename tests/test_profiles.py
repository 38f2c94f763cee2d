"""Profiles as files, the shipped ones, and what each command makes of them."""

import json
import re
import tomllib

import pytest
from msgspec.structs import replace

import clinfo_py
from clinfo_py import Device, Platform, Report, UsageError
from clinfo_py.api.needs import parse_needs
from clinfo_py.api.profiles import SHIPPED, shipped_names
from clinfo_py.properties.derived import SUMMARY
from clinfo_py.properties.records import device_facts

from . import icd
from .machine import COMPUTE_UNITS, EXTENSIONS, MEMORY
from .test_docs import ROOT, blocks

PAGE = ROOT / "docs/profiles.md"
(EXAMPLE,) = blocks(PAGE, "toml")
USUAL = ["cl_khr_global_int32_base_atomics", "cl_khr_byte_addressable_store", "cl_khr_fp64"]


def report_of(platform, vendor, name, version, driver, *extensions, **changes):
    """A healthy GPU. A change to None leaves that property out."""
    properties = {
        "NAME": name,
        "VENDOR": vendor,
        "VERSION": f"OpenCL {version}",
        "TYPE": ["CL_DEVICE_TYPE_GPU"],
        "EXTENSIONS": [*USUAL, *extensions],
        **dict.fromkeys(("AVAILABLE", "ENDIAN_LITTLE", "IMAGE_SUPPORT", "COMPILER_AVAILABLE"), True),
        "EXECUTION_CAPABILITIES": ["CL_EXEC_KERNEL"],
        "QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "GLOBAL_MEM_SIZE": 8 << 30,
        "LOCAL_MEM_TYPE": "CL_LOCAL",
        "LOCAL_MEM_SIZE": 32 << 10,
        "MAX_CONSTANT_BUFFER_SIZE": 64 << 10,
        "MAX_WORK_GROUP_SIZE": 256,
        "MAX_WORK_ITEM_SIZES": [256, 256, 16],
        "OPENCL_C_VERSION": "OpenCL C 1.2",
        "OPENCL_C_ALL_VERSIONS": ["OpenCL C 1.2.0", "OpenCL C 3.0.0", "OpenCL C 1.0.0"],
        **changes,
    }
    known = {f"CL_DEVICE_{key}": value for key, value in properties.items() if value is not None}
    device = Device("0:0", 0, **device_facts(known | {"CL_DRIVER_VERSION": driver}, {}))
    own = {"NAME": platform, "VENDOR": vendor, "PROFILE": "FULL_PROFILE", "VERSION": f"OpenCL {version}"}
    properties = {f"CL_PLATFORM_{key}": value for key, value in own.items()}
    return Report(
        format_version=1, platforms=(Platform(0, platform, properties=properties, devices=(device,)),)
    )


def nvidia(major, driver="550.54", **changes):
    changes = {"COMPUTE_CAPABILITY_MAJOR_NV": major, "COMPUTE_CAPABILITY_MINOR_NV": 0, **changes}
    return report_of(
        "NVIDIA CUDA",
        "NVIDIA Corporation",
        "NVIDIA card",
        "3.0 CUDA",
        driver,
        "cl_nv_device_attribute_query",
        **changes,
    )


def amd(wavefront, **changes):
    return report_of(
        "AMD Accelerated Parallel Processing",
        "Advanced Micro Devices, Inc.",
        "gfx",
        "2.0",
        "3649.0 (HSA1.1,LC)",
        "cl_amd_device_attribute_query",
        WAVEFRONT_WIDTH_AMD=wavefront,
        **changes,
    )


def rusticl(width):
    return report_of("rusticl", "AMD", "Radeon", "3.0", "25.0", PREFERRED_WORK_GROUP_SIZE_MULTIPLE=width)


def intel(*extensions, **changes):
    return report_of(
        "Intel(R) OpenCL Graphics",
        "Intel(R) Corporation",
        "Intel(R) Arc(TM) A770",
        "3.0 NEO",
        "24.35",
        "cl_intel_device_attribute_query",
        *extensions,
        **changes,
    )


def apple(**changes):
    return report_of("Apple", "Apple", "Apple M2", "1.2", "1.2 1.0", **changes)


def adreno(language):
    return report_of(
        "QUALCOMM Snapdragon(TM)",
        "QUALCOMM",
        "GPU",
        "2.0 Adreno(TM) 640",
        "2.0",
        "cl_khr_fp16",
        OPENCL_C_VERSION=f"OpenCL C {language}",
    )


def verdict(report, **needs):
    return clinfo_py.assess(report, **needs).devices[0].suitability


CPU = ["CL_DEVICE_TYPE_CPU"]
ARC = ("cl_khr_fp16", "cl_intel_subgroups")
DEVICES = {
    "pascal": (nvidia(6), "darktable gromacs hashcat openmm"),
    "volta": (nvidia(7), "darktable hashcat openmm"),
    "blackwell": (nvidia(12), "darktable hashcat openmm"),
    "old driver": (nvidia(3, "470.256.02"), "darktable gromacs openmm"),
    "no images": (nvidia(6, IMAGE_SUPPORT=False), "gromacs hashcat openmm"),
    "no compiler": (nvidia(6, COMPILER_AVAILABLE=False), ""),
    "small groups": (nvidia(6, MAX_WORK_GROUP_SIZE=16), "darktable gromacs hashcat"),
    "narrow groups": (nvidia(6, MAX_WORK_ITEM_SIZES=[16, 256, 256]), "darktable gromacs hashcat"),
    "opencl 1.1": (nvidia(6, VERSION="OpenCL 1.1 CUDA"), "hashcat openmm"),
    "cdna": (amd(64), "darktable gromacs hashcat openmm"),
    "rdna": (amd(32), "darktable hashcat openmm"),
    "64 wide under rusticl": (rusticl(64), "gromacs hashcat openmm"),
    "32 wide under rusticl": (rusticl(32), "hashcat openmm"),
    "arc": (intel(*ARC), "darktable gromacs hashcat llama.cpp openmm"),
    "arc on windows": (intel(*ARC, "cl_khr_d3d11_sharing"), "gromacs hashcat llama.cpp openmm"),
    "no sub-groups": (intel("cl_khr_fp16"), "darktable gromacs hashcat openmm"),
    "no fp16": (intel("cl_khr_subgroups"), "darktable gromacs hashcat openmm"),
    "opencl c 1.2": (
        intel(*ARC, OPENCL_C_ALL_VERSIONS=["OpenCL C 1.2.0"]),
        "darktable gromacs hashcat openmm",
    ),
    "apple gpu": (apple(), "darktable gromacs hashcat openmm"),
    "apple cpu": (apple(TYPE=CPU), "hashcat"),
    "direct3d": (
        report_of("OpenCLOn12", "Microsoft", "Radeon", "3.0 D3D12 Implementation", "1.1.0"),
        "openmm",
    ),
    "adreno": (adreno("2.0"), "hashcat llama.cpp openmm"),
    "old adreno": (adreno("1.2"), "hashcat openmm"),
}


@pytest.mark.parametrize("name", DEVICES)
def test_the_shipped_profiles_decide_as_their_applications_do(name):
    report, takers = DEVICES[name]
    # No more than `list` saves.
    report = report.with_devices(
        lambda device: replace(
            device, properties={key: device.properties[key] for key in SUMMARY & set(device.properties)}
        )
    )
    outcomes = {profile: verdict(report, profile=profile).outcome for profile in shipped_names()}
    assert outcomes == {profile: "suits" if profile in takers.split() else "lacks" for profile in outcomes}


def test_each_shipped_profile_names_its_source_and_gives_reasons_and_is_in_the_manual_and_the_help(machine):
    help_text = machine.run("list", "--help").stdout
    assert len(shipped_names()) == 5
    for name in shipped_names():
        needs = parse_needs((), name)
        (profile,) = needs.profiles
        assert all([profile.source, profile.not_checked, *(each.reason for each in needs.requirements)])
        assert (f"| `{name}` | {profile.version} |" in PAGE.read_text(), name in help_text) == (True, True)


def test_an_optional_requirement_is_a_note_that_decides_nothing():
    found = verdict(apple(EXTENSIONS=[]), profile="openmm")
    assert (found.outcome, [(each.requirement, each.optional) for each in found.shortfalls]) == (
        "suits",
        [("cl_khr_fp64", True)],
    )


@pytest.mark.parametrize(
    ("report", "require", "outcome"),
    [
        (nvidia(6, IMAGE_SUPPORT=None), "images", "unknown"),
        (nvidia(6, IMAGE_SUPPORT=None), "images=false", "unknown"),
        (nvidia(6, IMAGE_SUPPORT=None), "images or fp64", "suits"),
        (nvidia(6, IMAGE_SUPPORT=None), "images or fp16", "unknown"),
        (nvidia(6, IMAGE_SUPPORT=None), "images and fp16", "lacks"),
        (nvidia(6, IMAGE_SUPPORT=None), ["images", "fp16"], "lacks"),
        (nvidia(6, IMAGE_SUPPORT=None), "if images then fp16", "unknown"),
        (nvidia(6, IMAGE_SUPPORT=None), "if images then fp64", "suits"),
        (nvidia(6, IMAGE_SUPPORT=None), "image2d_max_width>=1", "unknown"),
        (nvidia(6, IMAGE_SUPPORT=False), "image2d_max_width>=1", "lacks"),
        (nvidia(None), "if vendor=nvidia then compute_capability<7", "unknown"),
        (nvidia(6, EXTENSIONS=None), "fp64", "unknown"),
        (nvidia(6, EXTENSIONS=None), "cl_khr_fp16=false", "unknown"),
        (nvidia(6, EXTENSIONS=None), "warp_size_nv=32", "unknown"),
        (nvidia(6, EXTENSIONS=[]), "fp64", "lacks"),
        (nvidia(6, OPENCL_C_ALL_VERSIONS=None), "opencl_c>=2", "unknown"),
        (nvidia(6, OPENCL_C_ALL_VERSIONS=["OpenCL C 1.0.0"]), "opencl_c>=2", "unknown"),
        (nvidia(6), "copy>=1GB/s", "unknown"),
        (nvidia(6), "temperature<85", "unknown"),
        (amd(64), "compute_capability<7", "lacks"),
        (amd(64), "if compute_capability>=7 then fp16", "suits"),
        (nvidia(6, IMAGE_SUPPORT=None), "not images", "unknown"),
        (nvidia(6, "unknown"), "if driver<535 then fp16", "unknown"),
        (nvidia(6, VERSION="CUDA"), "if version>=2 then fp16", "unknown"),
        (apple(), "svm", "lacks"),
        (amd(64), "svm", "unknown"),
    ],
)
def test_a_value_that_a_report_lacks_is_unknown_unless_the_device_cannot_have_it(report, require, outcome):
    assessed = clinfo_py.assess(report, require=require)
    assert assessed.devices[0].suitability.outcome == outcome
    assert assessed.exit_status == (0 if outcome == "suits" else 3)
    assert len(clinfo_py.select(report, require=require).devices) == (outcome == "suits")


def test_a_capture_of_names_alone_is_unknown_and_gets_no_reason_or_remedy(machine):
    capture = b"Platform #0: NVIDIA CUDA\n `-- Device #0: NVIDIA H200\n"
    result = machine.run("list", "--from", "-", "--profile", "hashcat", stdin=capture)
    assert (result.status, result.stdout.count("unknown: ")) == (3, 4)
    assert re.findall("is not known to suit|lacks|too old|Install", result.stdout) == ["is not known to suit"]


def test_a_broken_device_never_suits_and_the_embedded_one_suits_no_profile():
    broken = apple().with_devices(lambda device: replace(device, status="failed"))
    embedded = apple().with_devices(lambda device: replace(device, embedded=True))
    outcomes = [
        verdict(report, **needs).outcome
        for report in (broken, embedded)
        for needs in ({"require": "fp64"}, {"profile": "openmm"})
    ]
    assert outcomes == ["lacks", "lacks", "suits", "lacks"]


def test_names_that_people_use_exclude_the_devices_that_they_mean():
    pocl = report_of("Portable Computing Language", "The pocl project", "cpu", "3.0", "6.0")
    radeon = amd(32, BOARD_NAME_AMD="AMD Radeon RX 7600")
    cases = [(pocl, "platform", "pocl"), (radeon, "platform", "rocm"), (radeon, "name", "rx7600")]
    for report, name, value in cases:
        outcomes = [verdict(report, require=f"{name}{sign}{value}").outcome for sign in ("=", "!=")]
        assert outcomes == ["suits", "lacks"]


@pytest.mark.slow
def test_check_and_pick_refuse_a_device_that_the_application_cannot_reach(saved_check):
    report = clinfo_py.load(saved_check)
    bundled = replace(report, host=replace(report.host, loader=replace(report.host.loader, bundled=True)))
    embedded = report.with_devices(lambda device: replace(device, embedded=True, types=("cpu",)))
    for function in (clinfo_py.check, clinfo_py.pick, clinfo_py.assess):
        assert function(source=report, profile="hashcat").passed
        assert function(source=bundled, profile="openmm").passed
        assert not function(source=bundled, profile="hashcat").passed
    assert "system's OpenCL loader" in verdict(bundled, profile="darktable").obstacle
    assert clinfo_py.check(types="cpu", source=embedded, require="compiler").passed
    assert not clinfo_py.check(types="cpu", source=embedded, profile="openmm").passed


def test_a_saved_verdict_fails_once_the_device_that_suited_is_left_out():
    platforms = (nvidia(6).platforms[0], replace(apple().platforms[0], index=1))
    both = Report(format_version=1, platforms=platforms).with_devices(
        lambda device: replace(device, id="1:0", number=1) if device.platform == "Apple" else device
    )
    saved = clinfo_py.assess(both, require="vendor=nvidia")
    assert [clinfo_py.select(saved, each).exit_status for each in ((), "0:0", "1:0")] == [0, 0, 3]
    assert "none-suits" in [each.code for each in clinfo_py.doctor("1:0", source=saved).findings]


def test_none_asks_for_nothing():
    assert clinfo_py.select(apple(), require=None, profile=None).passed


def test_a_new_question_replaces_the_saved_answer():
    refused = clinfo_py.assess(nvidia(9), profile="gromacs")
    again = clinfo_py.assess(refused, require="fp64")
    assert (refused.passed, again.passed, again.profiles, again.findings) == (False, True, (), ())
    assert clinfo_py.select(refused, require="fp64").passed


@pytest.mark.parametrize(
    "data",
    [
        EXAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace('"', "'").strip().encode(),
    ],
    ids=["notepad", "powershell", "single-quotes"],
)
def test_a_profile_means_the_same_however_it_is_saved(tmp_path, data):
    (tmp_path / "my needs.toml").write_bytes(data)
    found = verdict(nvidia(6, "470.1"), profile=tmp_path / "my needs.toml")
    assert [(each.profile, each.comparison, each.optional) for each in found.shortfalls] == [
        ("Wavesolver 2.1", "Expected driver>=535 where vendor=nvidia, found driver: 470.1.", False),
        ("Wavesolver 2.1", "Expected memory>=16GiB, found 8 GiB.", True),
    ]


TABLE = '[[requirement]]\nrequire = "fp64"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no requirement"),
        ('name = "x"\nrequire = []', "no requirement"),
        ('name = "x"\nrequire = fp64', "not valid TOML.*line 2"),
        (f'{TABLE}require = "fp16"', "not valid TOML.*(line 3|end of document)"),
        ('requires = ["fp64"]', "'requires' is not one of.*Did you mean require"),
        ("require = 64", "key require must be text"),
        ('require = ["fp64", true]', "key require must be text"),
        (f"version = 5.10\n{TABLE}", "key version must be text in quotes"),
        ('[requirement]\nrequire = "fp64"', "double brackets"),
        ('require = ["fp64", "memory>=8"]', "require 'memory>=8'.*needs a unit"),
        ('require = ""', "neither a name"),
        (f'{TABLE}\n[[requirement]]\nrequire = "fp46"', "at line 4: require 'fp46'.*Did you mean"),
        (f'{TABLE}[[requirement]]\nreason = "x"', "at line 3: The key require is missing"),
        (f'{TABLE}reasn = "x"', "at line 1.*'reasn'.*Did you mean reason"),
        (f'{TABLE}optional = "no"', "key optional must be true or false"),
        (f'{TABLE}when = "vendor=nvidia"', "if vendor=nvidia then"),
        ('require = "fp64"\nreason = "x"', "Put it under a line"),
        (f'{TABLE}version = "1"', "above the first"),
        ('requirement = [{require = "fp64"}, {require = "fp46"}]', "requirement 2: require 'fp46'"),
        (f"{TABLE}# caf\udce9", "line 3 is not text"),
        ("require = " + "[" * 100_000, "nested too deeply|not valid TOML"),
        ("#" * 300_000, "limit of 256 KiB"),
    ],
    ids=lambda value: ascii(value[-30:]),
)
def test_a_mistake_in_a_file_names_its_line_or_key(tmp_path, text, words):
    file = tmp_path / "needs.toml"
    file.write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(UsageError, match=f"^{re.escape(str(file))}: .*({words})"):
        parse_needs((), str(file))


def test_names_take_any_spelling_and_a_file_of_a_shipped_name_needs_its_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("hashcat", "mine"):
        (tmp_path / name).write_text('require = "fp64"')
    needs = parse_needs((), ["GROMACS", "llama-cpp", "llama.cpp", "hashcat", "./hashcat", "mine"])
    version = tomllib.loads((SHIPPED / "hashcat.toml").read_text())["version"]
    assert [each.name for each in needs.profiles[:2]] == ["GROMACS", "llama.cpp"]
    assert [each.title for each in needs.profiles[2:]] == [f"hashcat {version}", "hashcat", "mine"]
    for name, words in {"": "neither a file", "gone.toml": "No such file", ".": "directory|denied"}.items():
        with pytest.raises(UsageError, match=words):
            parse_needs((), name)


def test_an_unknown_name_lists_the_known_ones_and_no_output_overwrites_a_profile(machine):
    machine.run("list", "--profile", "darktabel").assert_refused(*shipped_names(), "Did you mean darktable")
    (machine.folder / "needs.json").write_text(EXAMPLE)
    machine.run("list", "--profile", "needs.json", "-o", "needs.json").assert_refused("also reads")


def test_names_are_completed(machine):
    machine.env |= {
        "_CLINFO_PY_COMPLETE": "complete_bash",
        "COMP_WORDS": "clinfo-py list --profile h",
        "COMP_CWORD": "3",
    }
    assert machine.run().stdout.split() == ["hashcat"]


def test_like_cards_are_told_their_reason_once(machine):
    machine.add_driver("three", devices=3)
    reason = "Only the vendors'"
    listed = machine.run("list", "--profile", "darktable").stdout
    assert (listed.count(reason), listed.count("does not suit (see 0:0)")) == (1, 2)
    picked = machine.run("pick", "--table", "--profile", "darktable")
    for text in (picked.stdout, picked.stderr):
        assert (text.count(reason), text.count("0:0, 0:1, 0:2: ")) == (1, 1)


def test_each_command_applies_a_profile_in_its_own_way(machine):
    properties = {(0, EXTENSIONS): icd.text(""), (0, 0x1032): icd.ulong(0), (0, COMPUTE_UNITS): icd.uint(99)}
    machine.add_driver("pair", devices=2, properties=properties | {MEMORY: icd.ulong(64 << 20)})
    (machine.folder / "needs.toml").write_text(EXAMPLE)
    reason, remedy = "The solver computes in double precision.", "Run it with --single."
    statement = "This applies the published rules of Wavesolver 2.1, from src/device.c."

    listed = machine.run("list", "--profile", "needs.toml")
    assert listed.status == 0
    assert re.findall(r"pair device (\d): (.*)", listed.stdout) == [("0", "does not suit"), ("1", "suits")]
    assert all(each in listed.stdout for each in (f"lacks: {reason}", remedy, "note: Large", statement))

    checked = machine.run("check", "--profile", "needs.toml", "-o", "check.json")
    saved = json.loads((machine.folder / "check.json").read_text())
    errors = [each for each in saved["findings"] if each["severity"] == "error"]
    assert (checked.status, [(each["code"], each["subject"], each["advice"]) for each in errors]) == (
        1,
        [("requirement-failed", "0:0", remedy)],
    )
    passed = machine.run("check", "--from", "check.json", "-d", "0:1", "--profile", "needs.toml", "--strict")
    assert (passed.status, statement in passed.stdout) == (0, True), passed

    assert machine.run("pick", "--from", "check.json", "--profile", "needs.toml").stdout == "0:1\n"
    picked = machine.run("pick", "--from", "check.json", "--profile", "needs.toml", "--table")
    assert all(each in picked.stdout for each in ("note: Large", statement)), picked
    unpicked = machine.run("pick", "--from", "check.json", "-d", "0:0", "--profile", "needs.toml")
    assert (unpicked.status, unpicked.stdout, reason in unpicked.stderr) == (3, "", True)

    content = machine.json("doctor", "--profile", "needs.toml")
    assert (content.status, content.finding("unsuitable")["severity"]) == (0, "info")
    assert content.finding("suitable")["subject"] == "0:1"
    refused = machine.run("doctor", "-d", "0:0", "--profile", "needs.toml")
    assert (refused.status, "All clear" in refused.stdout) == (3, False)
    assert all(each in refused.stdout for each in (reason, remedy, statement)), refused


def test_list_gathers_what_a_requirement_names_and_exits_with_3_if_none_suits(machine):
    machine.add_driver("one")
    result = machine.json("list", "--require", "endian_little and copy>=1MB/s", "--require", "fp16")
    (shortfall,) = result.devices[0]["suitability"]["shortfalls"]
    assert (result.status, shortfall["requirement"], shortfall["outcome"]) == (3, "fp16", "lacks")
    assert "No device suits" in result.stderr


@pytest.mark.parametrize("command", ["list", "check"])
def test_a_run_without_requirements_does_not_import_their_parser(machine, command):
    machine.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(machine.run(command).stderr.split())
    assert "clinfo_py.rules.selection" in imported
    assert not imported & {"tomllib", "clinfo_py.rules.requirements", "clinfo_py.api.profiles"}
