"""The rows of the tables of causes, generations and packages: from a host's files to its findings."""

import os

import pytest
from msgspec.structs import replace

from clinfo_py.host import facts, icd_files, kernel
from clinfo_py.report import Device, Driver, Loader, Platform, Report, Scope
from clinfo_py.rules.diagnosis import diagnose
from clinfo_py.rules.missing import cards_in_trouble

from .hardware import LIBRARIES, add_kfd_node, fall_off_bus, log, set_file
from .machine import address

CARD = address(1)


@pytest.fixture
def findings(machine, monkeypatch):
    """A function that diagnoses the machine's files, as if these vendors' drivers offered nothing."""

    def diagnosed(*vendors, platforms=(), **changes):
        monkeypatch.setattr(os, "environ", machine.env)
        host = facts.with_linux_facts(facts.common_facts("linux", superuser=True))
        drivers = (Driver(f"/v/{each}.icd", f"lib{LIBRARIES[each]}.so", "no-platform") for each in vendors)
        host = replace(host, **{"drivers": tuple(drivers), **changes})
        host = kernel.with_trouble_facts(host, [gpu.subject for gpu in host.gpus])
        report = diagnose(Report(format_version=1, host=host, platforms=platforms, scope=Scope()))
        return [each for each in report.findings if each.code != "no-device"]

    return diagnosed


def codes(found):
    return [each.code for each in found]


@pytest.mark.parametrize(
    ("vendor", "is_bound", "line", "code"),
    [
        ("nvidia", True, "NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.", "gpu-off-bus"),
        ("nvidia", True, f"NVRM: GPU {CARD}: GPU does not have the necessary power cables", "gpu-unpowered"),
        ("nvidia", True, "NVRM: Xid (PCI:0000:01:00): 119, Timeout waiting for RPC", "gpu-needs-reset"),
        ("nvidia", True, f"NVRM: GPU {CARD}: RmInitAdapter failed! (0x22:0x56:762)", "gpu-did-not-start"),
        ("nvidia", True, "NVRM: Xid (PCI:0000:01:00): 31, MMU Fault", "gpu-lost"),
        ("nvidia", True, "NVRM: Xid (PCI:0000:02:00): 79, GPU has fallen off the bus.", "gpu-lost"),
        ("nvidia", True, "Loading of unsigned module is rejected", "gpu-lost"),
        ("nvidia", False, "Loading of unsigned module is rejected", "module-rejected"),
        ("nvidia", False, "nvidia: disagrees about version of symbol module_layout", "module-not-built"),
        (
            "nvidia",
            False,
            rf"NVRM: GPU {CARD}\x0aNVRM: is not supported by open\x0aNVRM: ko",
            "wrong-kernel-module",
        ),
        ("nvidia", False, "NVRM: This PCI I/O region assigned to your device is invalid", "bar-unassigned"),
        ("amd", True, "kfd kfd: amdgpu: skipped device 1002:67df, PCI rejects atomics", "slot-refused"),
        ("amd", True, f"amdgpu {CARD}: amdgpu: GPU reset(2) failed", "gpu-needs-reset"),
        ("amd", False, f"amdgpu {CARD}: Direct firmware load for amdgpu/smu.bin failed", "firmware-missing"),
        ("amd", True, f"amdgpu {CARD}: Direct firmware load for amdgpu/cap.bin failed", "gpu-lost"),
        (
            "intel",
            False,
            f"i915 {CARD}: Your device is not properly supported, force_probe",
            "wrong-kernel-module",
        ),
        ("intel", True, f"xe {CARD}: CRITICAL: Xe has declared device as wedged", "gpu-needs-reset"),
    ],
)
def test_a_line_in_the_kernels_log_explains_only_its_own_card(
    machine, findings, vendor, is_bound, line, code
):
    machine.add_gpu(vendor, 1, kernel_driver="usual" if is_bound else None)
    log(machine, line)
    assert codes(findings(vendor)) == [code]


def test_lines_from_before_a_reset_or_a_reload_explain_nothing(machine, findings):
    machine.add_gpu("amd", 1)
    machine.add_gpu("nvidia", 2)
    faults = (f"amdgpu {CARD}: GPU reset(1) failed", "NVRM: Xid (PCI:0000:02:00): 119, Timeout")
    log(machine, *faults, f"amdgpu {CARD}: GPU reset(2) succeeded!", "Nvlink Core is being initialized")
    assert codes(findings("amd", "nvidia")) == ["gpu-lost", "gpu-lost"]


def test_a_sleeping_card_is_not_woken_to_read_its_configuration(machine, findings):
    machine.add_gpu("nvidia", 1)
    fall_off_bus(machine, 1)
    set_file(machine, 1, "power/runtime_status", "suspended")
    assert codes(findings("nvidia")) == ["gpu-lost"]


def test_a_listing_takes_a_slower_look_only_at_a_card_that_should_be_there(machine, findings, monkeypatch):
    for vendor, bus in (("intel", 0), ("nvidia", 1)):
        machine.add_gpu(vendor, bus)
    monkeypatch.setattr(os, "environ", machine.env)

    def suspects():
        host = facts.with_linux_facts(facts.common_facts("linux", superuser=True))
        return [gpu.vendor for gpu in cards_in_trouble(Report(format_version=1, host=host, platforms=()))]

    assert suspects() == ["nvidia"]
    machine.env["CUDA_VISIBLE_DEVICES"] = ""
    assert suspects() == []


RUNNING = {"/proc/sys/kernel/osrelease": "6.9.2"}
BUILT = RUNNING | {"/lib/modules/6.9.2/modules.dep": "updates/dkms/nvidia-current.ko.xz: drm.ko"}
OLDER = {"/lib/modules/6.9.1/modules.dep": "updates/dkms/nvidia.ko:"}


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        (BUILT, "kernel-driver-missing", "modprobe nvidia"),
        (BUILT | {"/etc/modprobe.d/a.conf": "blacklist nvidiafb"}, "kernel-driver-missing", "modprobe"),
        (BUILT | {"/etc/modprobe.d/a.conf": "blacklist nvidia"}, "module-blocked", "/etc/modprobe.d/a.conf"),
        (BUILT | {"/proc/cmdline": "ro module_blacklist=a,nvidia"}, "module-blocked", "command line"),
        (BUILT | {"/sys/firmware/efi/efivars/SecureBoot-1": "\6\0\0\0\1"}, "module-rejected", "mokutil"),
        (RUNNING | OLDER, "module-not-built", "reboot"),
        (RUNNING | OLDER | {"/lib/modules/6.9.2/modules.dep": "nvidiafb.ko:"}, "module-not-built", "dkms"),
    ],
)
def test_why_a_module_did_not_load_is_one_finding_for_all_cards(machine, findings, files, code, words):
    for bus in (1, 2):
        machine.add_gpu("nvidia", bus, kernel_driver=None)
    for path, text in files.items():
        machine.write(path, text)
    (found,) = findings("nvidia")
    assert (found.code, words in found.message + found.command) == (code, True)


@pytest.mark.parametrize(
    ("model", "banner", "need"),
    [
        (0x102D, "Kernel Module  535.1.2", "branch 470"),
        (0x102D, "Kernel Module  470.1.2", None),
        (0x1B06, "Kernel Module  590.1.2", "branch 580"),
        (0x1B06, "Open Kernel Module  580.1.2", "proprietary kernel module"),
        (0x2B85, "Kernel Module  580.1.2", "open kernel module"),
        (0x2B85, "Open Kernel Module  550.1.2", "570 or later"),
        (0x2330, "Open Kernel Module  590.1.2", None),
    ],
)
def test_each_nvidia_generation_needs_its_own_module(machine, findings, model, banner, need):
    machine.add_gpu("nvidia", 1)
    set_file(machine, 1, "device", hex(model))
    machine.write("/proc/driver/nvidia/version", f"NVRM version: NVIDIA UNIX x86_64 {banner}")
    (found,) = findings("nvidia")
    assert (found.code, (need or "") in found.message) == (
        "wrong-kernel-module" if need else "gpu-lost",
        True,
    )


@pytest.mark.parametrize(("release", "words"), [("6.8.0-31", "Linux 6.12"), ("6.14.0", "modprobe xe")])
def test_battlemage_needs_xe(machine, findings, release, words):
    machine.add_gpu("intel", 0)
    machine.add_gpu("intel", 1, kernel_driver=None)
    set_file(machine, 1, "device", "0xe20b")
    machine.write("/proc/sys/kernel/osrelease", release)
    assert any(words in each.message + each.command for each in findings("intel"))


@pytest.mark.parametrize(("end", "code"), [(0x400FFFFFFF, "bar-too-small"), (0x43FFFFFFFF, "gpu-lost")])
def test_an_arc_cards_bar_is_read_from_sysfs(machine, findings, end, code):
    machine.add_gpu("intel", 1)
    set_file(machine, 1, "resource", f"0x4000000000 {end:#x} 0x14220c")
    assert codes(findings("intel")) == [code]


def test_a_card_that_kfd_has_not_taken(machine, findings):
    machine.add_gpu("amd", 1)
    add_kfd_node(machine, 0, 9 << 8, 100300)
    assert codes(findings("amd")) == ["slot-refused"]
    add_kfd_node(machine, 0, 1 << 8, 100300)
    assert codes(findings("amd")) == ["gpu-lost"]


@pytest.mark.parametrize(
    ("release", "vendor", "command"),
    [
        ("ID=debian\nVERSION_ID=12", "intel", "apt-get install intel-opencl-icd"),
        (
            "ID=debian\nVERSION_ID=13",
            "intel",
            "apt-get install mesa-opencl-icd && export RUSTICL_ENABLE=iris",
        ),
        ("ID=ubuntu\nID_LIKE=debian", "nvidia", "apt-get install libnvidia-compute-580"),
        ('ID=pop\nID_LIKE="ubuntu debian"', "intel", "apt-get install intel-opencl-icd"),
        ("ID=fedora", "amd", "dnf install rocm-opencl"),
        ("ID=fedora", "nvidia", "dnf install xorg-x11-drv-nvidia-cuda"),
        ("ID=arch", "intel", "pacman -S intel-compute-runtime"),
        (
            "ID=opensuse-tumbleweed",
            "amd",
            "zypper install Mesa-libRusticlOpenCL && export RUSTICL_ENABLE=radeonsi",
        ),
    ],
)
def test_each_distribution_has_its_own_packages(machine, findings, release, vendor, command):
    machine.write("/etc/os-release", release)
    machine.write("/sys/module/nvidia/version", "580.65.06")
    machine.add_gpu(vendor, 1)
    assert [each.command for each in findings()] == [command]


@pytest.mark.parametrize(
    ("mark", "vendor", "drivers", "command"),
    [
        ("/.dockerenv", "nvidia", (), "docker run --gpus all IMAGE"),
        ("/.dockerenv", "intel", (), "docker run --device /dev/dri IMAGE"),
        ("/.dockerenv", "amd", (), "docker run --device /dev/dri IMAGE"),
        ("/.dockerenv", "amd", ("amd",), "docker run --device /dev/kfd --device /dev/dri IMAGE"),
        ("/run/.containerenv", "nvidia", (), "podman run --device nvidia.com/gpu=all IMAGE"),
    ],
)
def test_a_container_is_told_the_options_that_its_driver_needs(
    machine, findings, mark, vendor, drivers, command
):
    machine.write(mark)
    machine.add_gpu(vendor, 1, has_node=False)
    assert [(each.code, each.command) for each in findings(*drivers)] == [("gpu-not-allotted", command)]


def test_a_classic_snap_confines_nothing(machine, findings):
    machine.env["SNAP"] = "/snap/editor/1"
    machine.write("/snap/editor/1/meta/snap.yaml", "confinement: classic")
    machine.add_gpu("amd", 1)
    assert codes(findings()) == ["gpu-without-driver"]


@pytest.mark.parametrize(("driver", "name"), [("panthor", "panfrost"), ("msm", "freedreno"), ("v3d", "v3d")])
def test_an_arm_board_is_told_its_mesa_driver(machine, findings, driver, name):
    (machine.write("/sys/class/drm/renderD128/device/uevent").parent / "driver").symlink_to(f"../{driver}")
    machine.write("/dev/dri/renderD128")
    (found,) = findings(platforms=(Platform(0, "rusticl"),))
    assert found.command == f"export RUSTICL_ENABLE={name}"
    assert findings(platforms=(Platform(0, "rusticl", devices=(Device("0:0", 0, "GPU", ("gpu",)),)),)) == []


def test_a_driver_moved_by_an_upgrade_is_registered_again_and_explains_its_card(machine, findings):
    machine.add_gpu("amd", 1)
    machine.write("/opt/rocm-7.1.0/lib/libamdocl64.so")
    (found,) = findings(drivers=(Driver("/v/amd.icd", "/opt/rocm-6.4.0/lib/libamdocl64.so", "missing"),))
    assert ("rocm-7.1.0" in found.command, codes(found.consequences)) == (True, ["gpu-lost"])


@pytest.mark.parametrize(("is_khronos", "expected"), [(True, ["vendors-overridden"]), (False, [])])
def test_an_empty_vendors_variable_stops_only_khronoss_loader(machine, findings, is_khronos, expected):
    machine.write("/etc/OpenCL/vendors/some.icd", "libsome.so")
    machine.env["OCL_ICD_VENDORS"] = ""
    # In CUDA's build, code stands right before the folder's name.
    strings = b"\xc3%s/etc/OpenCL/vendors/\0OCL_ICD_VENDORS\0" % bytes(machine.root)
    (path := machine.folder / "loader").write_bytes(strings + b"OPENCL_VENDOR_PATH" * (not is_khronos))
    findings()
    loader = icd_files.describe_loader(str(path))
    assert codes(findings(loader=loader, drivers=tuple(icd_files.registered_drivers(loader)))) == expected


@pytest.mark.parametrize(("version", "expected"), [((2, 1), ["loader-too-old"]), ((3, 0), [])])
def test_a_loader_older_than_its_drivers(findings, version, expected):
    devices, properties = (Device("0:0", 0, "GPU", ("gpu",)),), {"CL_PLATFORM_VERSION": "OpenCL 3.0 X"}
    platforms = (Platform(0, "X", properties=properties, devices=devices),)
    assert codes(findings(platforms=platforms, loader=Loader("/l", api_version=version))) == expected
