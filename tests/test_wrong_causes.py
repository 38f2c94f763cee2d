"""Machines on which a likely cause is the wrong one, or on which the usual advice would do harm."""

import struct

import msgspec
import pytest

import clinfo_py
from clinfo_py.host import kernel_log
from clinfo_py.report import Device, Driver, Gpu, Health, Platform, Report
from clinfo_py.rules.diagnosis import diagnose

from .hardware import add_instinct, failures, fall_off_bus, log, problems, serve, set_file
from .machine import address, cards
from .test_cause_tables import BUILT, CARD, OLDER, RUNNING, codes, findings  # noqa: F401

# ruff: noqa: F811

DID_NOT_START = "NVRM: GPU {}: RmInitAdapter failed! (0x22:0x38:859)"
MIG_INSTANCE = "/proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0/access"
SECURE_BOOT = {"/sys/firmware/efi/efivars/SecureBoot-1": "\6\0\0\0\1"}
NO_NOUVEAU = {"/proc/cmdline": "ro modprobe.blacklist=nouveau"}


@pytest.mark.parametrize(
    ("files", "code"),
    [
        (RUNNING | OLDER | {"/lib/modules/6.9.2/modules.dep": "nouveau.ko:"}, "module-not-built"),
        (BUILT | SECURE_BOOT | NO_NOUVEAU, "module-rejected"),
        (BUILT | SECURE_BOOT, "held-by-other-driver"),
    ],
)
def test_nouveau_is_not_blacklisted_while_nvidias_module_cannot_load(machine, findings, files, code):
    machine.add_gpu("nvidia", 1, kernel_driver="nouveau")
    for path, text in files.items():
        machine.write(path, text)
    (found,) = findings("nvidia")
    assert (found.code, "blacklist" in found.command) == (code, code == "held-by-other-driver")


@pytest.mark.parametrize(
    "line",
    [
        "snd_hda_intel 0000:01:00.1: Unable to change power state from D3cold to D0, device inaccessible",
        "kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics 730<0",
        f'audit: error=-13 name="/sys/devices/pci0000:00/{CARD}/config" comm="jane"',
    ],
)
def test_a_line_about_another_device_is_not_the_cards(line):
    assert kernel_log.lines_about(Gpu("amd", CARD, model=0x73BF), [line]) == ()


@pytest.mark.parametrize(
    "line",
    [
        f"i915 {CARD}: [drm] jane thesis[4321] context reset due to GPU hang",
        f"i915 {CARD}: [drm] GPU HANG: ecode 9:1:85dffffb, in jane thesis [4321]",
        f"Asynchronous wait on fence {CARD}:jane[4321]:4 timed out",
    ],
)
def test_no_name_of_a_process_is_kept_from_the_log(line):
    (kept,) = kernel_log.lines_about(Gpu("intel", CARD), [line])
    assert ("jane" in kept, CARD in kept) == (False, True)


def test_another_modules_refusal_does_not_explain_a_dead_card(machine, findings):
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    machine.write("/sys/module/nvidia/version", "580.65.06")
    log(machine, f"nvidia: probe of {CARD} failed with error -1", "Loading of unsigned module is rejected")
    assert codes(findings("nvidia")) == ["gpu-did-not-start"]


def test_one_dead_card_explains_the_others_when_the_driver_offers_none(machine, findings):
    for bus in (1, 2, 3):
        machine.add_gpu("nvidia", bus)
    fall_off_bus(machine, 2)
    (found,) = findings("nvidia")
    assert (found.code, found.subject) == ("gpu-off-bus", address(2))
    assert codes(found.consequences).count("gpu-lost") == 3


def test_an_old_failure_to_start_is_no_cause_once_nvml_reads_the_card(machine):
    machine.add_gpu("nvidia", 1)
    serve(machine, "nvidia")
    (machine.root / "dev/nvidia-uvm").unlink()
    machine.add_nvml({"pci": CARD, "temperature": 40})
    log(machine, DID_NOT_START.format(CARD))
    assert [each["code"] for each in problems(machine.json("list"))] == ["uvm-not-loaded"]


def test_mig_does_not_excuse_a_dead_card(machine):
    for bus in (1, 2):
        machine.add_gpu("nvidia", bus)
    serve(machine, "nvidia", 1)
    machine.write(MIG_INSTANCE)
    log(machine, DID_NOT_START.format(address(2)))
    assert failures(machine, machine.json("list")) == {"gpu-did-not-start"}
    log(machine)
    machine.add_nvml({"pci": CARD, "mig": 1})
    assert failures(machine, machine.json("list")) == {"gpu-lost"}


def test_a_container_with_a_divided_card_and_no_instance(machine, findings):
    machine.add_gpu("nvidia", 1)
    machine.write(MIG_INSTANCE)
    machine.write("/.dockerenv")
    assert codes(findings("nvidia")) == ["mig-without-instance"]


def test_a_cards_fault_explains_its_refused_context(machine):
    for bus in (1, 2):
        machine.add_gpu("nvidia", bus)
    serve(machine, "nvidia", 1, 2, faults=["error -5 at context"])
    machine.write("/sys/power/suspend_stats/success", "1")
    machine.add_nvml({"pci": CARD, "ecc_uncorrected": 2})
    log(machine, "NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus.")
    found = {(each["subject"], each["code"]) for each in problems(machine.json("dump"))}
    assert found == {("0:0", "ecc-errors"), ("0:1", "gpu-off-bus")}


def test_a_program_called_snap_excuses_no_card(machine, findings):
    machine.env["SNAP"] = "/apps/snap/9.0"
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    assert codes(findings("nvidia")) == ["kernel-driver-missing"]


def test_a_card_that_bbswitch_has_switched_off(machine, findings):
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    fall_off_bus(machine, 1)
    machine.write("/proc/acpi/bbswitch", f"{CARD} OFF")
    assert codes(findings("nvidia")) == ["gpu-switched-off"]


def test_an_older_arc_card_forced_onto_xe(machine, findings):
    machine.add_gpu("intel", 1, kernel_driver="xe")
    set_file(machine, 1, "device", "0x56a0")
    assert codes(findings("intel")) == ["held-by-other-driver"]


def test_a_mismatch_of_versions_explains_nodes_that_were_never_made(machine, findings):
    machine.add_gpu("nvidia", 1, has_node=False)
    machine.write("/sys/module/nvidia/version", "570.86.10")
    found = findings("nvidia", installed_drivers=("/usr/lib/libnvidia-opencl.so.580.65.06",))
    assert codes(found) == ["version-mismatch"]


def test_a_container_is_not_told_to_ask_for_cards_that_have_no_kernel_driver(machine, findings):
    machine.write("/.dockerenv")
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    (found,) = findings("nvidia")
    assert (found.command, "No kernel driver" in found.message) == ("", True)


def test_a_job_with_both_of_amds_variables_is_told_to_unset_the_second(machine, findings):
    machine.env |= {"SLURM_JOB_ID": "1", "ROCR_VISIBLE_DEVICES": "2,3", "GPU_DEVICE_ORDINAL": "2,3"}
    for bus in range(1, 5):
        add_instinct(machine, 0, bus)
    assert [each.command for each in findings("amd") if each.command] == ["unset GPU_DEVICE_ORDINAL"]


def test_a_name_that_rusticl_lacks_does_not_explain_a_card_that_it_has(machine, findings):
    machine.add_gpu("intel", 0)
    machine.add_gpu("amd", 1)
    machine.env["RUSTICL_ENABLE"] = "radeonsi"
    assert codes(findings(platforms=(Platform(0, "rusticl"),))) == ["gpu-lost", "rusticl-misconfigured"]


def test_a_display_card_that_no_driver_serves_fails_no_check(machine):
    machine.add_gpu("amd", 1)
    machine.add_gpu("amd", 2, kernel_driver="radeon")
    set_file(machine, 2, "device", "0x68f9")
    serve(machine, "amd", 1)
    result = machine.json("list")
    assert (result.codes("warning"), failures(machine, result)) == ({"generation-unsupported"}, set())


def test_a_cards_own_driver_is_not_disabled_for_failing_to_load(machine, findings):
    machine.add_gpu("amd", 1)
    (found,) = findings(drivers=(Driver("/v/amd.icd", "libamdocl64.so", "unloadable", "undefined symbol"),))
    assert (found.code, found.command) == ("library-unloadable", "")


@pytest.mark.parametrize("tells_address", [True, False])
def test_an_obsolete_driver_stays_if_it_alone_serves_a_card(machine, tells_address):
    for bus in (1, 2):
        machine.add_gpu("amd", bus)
    serve(machine, "amd", 1)
    settings = cards("amd", 2)
    kept = {key: value for key, value in settings["properties"].items() if tells_address or key == 0x1001}
    machine.add_driver("amdocl-orca64", properties=kept)
    result = machine.json("list")
    assert (len(result.devices), ".disabled" in result.stdout) == (2, False)


def test_of_two_copies_of_a_driver_the_one_with_more_cards_stays(machine):
    for name, buses in (("a", (1,)), ("b", (1, 2))):
        (folder := machine.folder / name).mkdir()
        machine.register(name, machine.make_driver("amdocl64", folder=folder, **cards("amd", *buses)))
    assert machine.json("list").finding("duplicate-device")["command"].endswith("/a.icd.disabled")


@pytest.mark.parametrize(("links_up", "expected"), [((4, 4, 5, 5), []), ((6, 6, 6, 4), ["0:3"])])
def test_half_of_a_mesh_of_v100s_has_no_link_down(links_up, expected):
    devices = tuple(
        Device(f"0:{index}", index, "V100", ("gpu",), health=Health(nvlinks=6, nvlinks_up=up))
        for index, up in enumerate(links_up)
    )
    report = diagnose(Report(format_version=1, platforms=(Platform(0, "", devices=devices),)))
    assert [each.subject for each in report.findings] == expected


@pytest.mark.parametrize(("has_room", "code"), [(True, "kernel-driver-missing"), (False, "bar-unassigned")])
def test_a_bar_that_the_kernel_found_no_room_for(machine, findings, has_room, code):
    machine.add_gpu("nvidia", 1, kernel_driver=None)
    rows = ["0xf6000000 0xf6ffffff 0x40200", *["0x0 0x0 0x0"] * 6]
    if has_room:
        rows[1] = "0x2000000000 0x27ffffffff 0x14220c"
    set_file(machine, 1, "resource", "\n".join(rows))
    config = struct.pack("<16x6I24x", 0xF6000000, 0xC, 0x20 * has_room, 0, 0, 0)
    set_file(machine, 1, "config", "").write_bytes(config)
    assert codes(findings("nvidia")) == [code]


@pytest.mark.parametrize("error", [8, 15, 16])
def test_a_card_that_nvml_has_lost_fails_a_saved_report_on_new_terms_too(tmp_path, error):
    device = Device("0:0", 0, "card", ("gpu",), health=Health(nvml_error=error))
    report = diagnose(Report(format_version=1, platforms=(Platform(0, "", devices=(device,)),)))
    (saved := tmp_path / "saved.json").write_bytes(msgspec.json.encode(report))
    assert report.errors[0].code in codes(clinfo_py.check(source=saved, types=["gpu"]).errors)


@pytest.mark.slow
def test_a_card_whose_registered_driver_is_gone_fails_beside_a_working_device(machine):
    machine.add_driver("other")
    machine.add_gpu("amd", 3)
    assert machine.json("check").status == 0
    (machine.vendors / "amdocl64.icd").write_text("/opt/rocm-6.4.0/lib/libamdocl64.so")
    result = machine.json("check")
    assert (result.status, len(result.codes("error"))) == (1, 1), result
    assert machine.json("check", "--device", "0:0").status == 0
