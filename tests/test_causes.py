"""Through the command: a healthy machine has no finding, and once broken has one, which names the cause."""

import pytest

from . import icd, runtimes
from .hardware import (
    add_kfd_node,
    compile_library,
    failures,
    fall_off_bus,
    log,
    problems,
    serve,
    set_file,
    unbind,
)
from .machine import NAME, TYPE, address, cards

PRINTS_AND_GIVES_UP = r"""
#include <stdio.h>
#include <string.h>
static int list(unsigned room, void *platforms, unsigned *count) { puts("%s"); return -1001; }
int clGetPlatformInfo(void) { return -32; }
void *clGetExtensionFunctionAddress(const char *name) {
    return strstr(name, "IcdGetPlatformIDs") ? (void *)list : (void *)clGetPlatformInfo;
}"""
CGROUP_REFUSES = r"""
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
int access(const char *path, int mode) {
    if (mode == F_OK || !strstr(path, "/dev/nvidia")) return faccessat(AT_FDCWD, path, mode, 0);
    errno = EPERM;
    return -1;
}"""


def assert_healthy(machine):
    result = machine.json("list")
    assert (result.status, problems(result)) == (0, []), result


def assert_cause(machine, code, *words, fails=True, command="list"):
    result = machine.json(command)
    assert [finding["code"] for finding in problems(result)] == [code], result
    assert all(word in str(result.finding(code)) for word in words), result
    assert command != "doctor" or "clinfo-py doctor" not in result.stdout + result.stderr
    assert failures(machine, result) == ({code} if fails else set())
    return result.finding(code)


@pytest.fixture
def nvidia(machine):
    machine.write("/etc/os-release", "ID=debian")
    for bus in (1, 2):
        machine.add_gpu("nvidia", bus)
    serve(machine, "nvidia", 1, 2)
    return machine


def test_libraries_upgraded_under_a_loaded_module(nvidia):
    def install(version):
        library = nvidia.write(f"/usr/lib64/libnvidia-opencl.so.{version}")
        library.with_name("libnvidia-opencl.so.1").unlink(missing_ok=True)
        library.with_name("libnvidia-opencl.so.1").symlink_to(library.name)

    nvidia.write("/sys/module/nvidia/version", "570.86.10")
    install("570.86.10")
    assert_healthy(nvidia)
    install("580.65.06")
    serve(nvidia, "nvidia")
    finding = assert_cause(nvidia, "version-mismatch", "570.86.10", "580.65.06", "reboot", command="doctor")
    assert sorted(each["code"] for each in finding["consequences"]) == ["driver-idle", "gpu-lost", "gpu-lost"]
    screen = nvidia.run("doctor").stdout.splitlines()
    assert (screen[0], "version-mismatch" in screen[2]) == ("No OpenCL device; 1 problem found.", True)


def test_a_card_off_the_bus_has_the_kernels_lines_for_it_alone(nvidia):
    log(
        nvidia,
        "NVRM: Xid (PCI:0000:01:00): 13, Graphics Exception",
        "NVRM: Xid (PCI:0000:02:00): 79, pid=41, name=jane-thesis, GPU has fallen off the bus.",
    )
    assert_healthy(nvidia)
    serve(nvidia, "nvidia", 1)
    fall_off_bus(nvidia, 2)
    finding = assert_cause(nvidia, "gpu-off-bus", address(2), "79, GPU has fallen", "Power-cycle")
    assert "jane" not in nvidia.json("list").stdout and "Graphics Exception" not in str(finding)


def test_a_stopped_fabric_manager(nvidia):
    set_file(nvidia, 9, "class", "0x068000")
    set_file(nvidia, 9, "vendor", "0x10de")
    assert_healthy(nvidia)
    serve(nvidia, "nvidia")
    assert_cause(nvidia, "fabric-not-ready", "systemctl enable --now nvidia-fabricmanager")
    nvidia.write("/proc/77/comm", "nv-fabricmanage")
    assert nvidia.json("list").codes("warning") == {"gpu-lost", "no-device"}


def test_nouveau_is_blacklisted_only_where_nvidias_driver_can_replace_it(nvidia):
    for bus in (1, 2):
        unbind(nvidia, bus, "nouveau")
    serve(nvidia, "nvidia")
    assert_cause(nvidia, "held-by-other-driver", "blacklist nouveau", "update-initramfs")
    (nvidia.vendors / "nvidia-opencl.icd").unlink()
    assert "blacklist" not in nvidia.json("list").finding("held-by-other-driver")["command"]
    nvidia.add_driver("mesa", **cards("nvidia", 1, 2))
    assert_healthy(nvidia)


def test_a_suspend_explains_no_platform_and_a_refused_context(nvidia):
    nvidia.write("/sys/power/suspend_stats/success", "3")
    assert_healthy(nvidia)
    serve(nvidia, "nvidia")
    assert_cause(nvidia, "broken-by-suspend", "rmmod nvidia_uvm")
    serve(nvidia, "nvidia", 1, 2, faults=["error -9999 at context on 0"])
    assert nvidia.json("list").codes("error") == {"context-failed"}
    serve(nvidia, "nvidia", 1, 2, faults=["error -9999 at context"])
    screen = nvidia.run("doctor")
    assert (screen.status, screen.stdout.count("(broken-by-suspend)")) == (1, 1)
    assert "1 problem found.\n\nerror: 0:0 (0000:01:00.0), 0:1 (0000:02:00.0): " in screen.stdout


def test_a_container_that_lost_its_rights(nvidia):
    nvidia.write("/.dockerenv")
    assert_healthy(nvidia)
    serve(nvidia, "nvidia")
    nvidia.env["LD_PRELOAD"] = str(compile_library(nvidia.folder / "cgroup.so", CGROUP_REFUSES))
    assert_cause(nvidia, "access-revoked", "Restart the container")


def test_mig_excuses_the_cards_beside_an_instance_but_not_a_card_without_one(nvidia):
    nvidia.write("/proc/driver/nvidia/capabilities/gpu0/mig/gi1/ci0/access")
    serve(nvidia, "nvidia", 1)
    assert_healthy(nvidia)
    nvidia.write("/proc/driver/nvidia/capabilities/gpu1/mig/config")
    nvidia.add_nvml({"pci": address(1), "mig": 1}, {"pci": address(2), "mig": 1})
    assert_cause(nvidia, "mig-without-instance", address(2))


def test_an_old_integrated_gpu_fails_no_check_and_is_told_its_legacy_package(nvidia):
    nvidia.write("/etc/os-release", "ID=ubuntu\nVERSION_ID=26.04")
    nvidia.add_gpu("intel", 0)
    set_file(nvidia, 0, "device", "0x3e92")
    serve(nvidia, "intel")
    assert_cause(nvidia, "generation-unsupported", "Gen9", "install intel-opencl-icd-legacy", fails=False)
    assert failures(nvidia, nvidia.json("list"), strict=True) == set()


def test_polaris_under_rocm_is_sent_to_mesa(machine):
    machine.write("/etc/os-release", "ID=arch")
    machine.add_gpu("amd", 3)
    add_kfd_node(machine, 0, 3 << 8, 80003)
    serve(machine, "amd", 3)
    assert_healthy(machine)
    machine.add_driver("amdocl64", devices=0)
    assert_cause(
        machine, "generation-unsupported", "gfx803", "pacman -S opencl-mesa", "RUSTICL_ENABLE=radeonsi"
    )


def test_mesa_counts_as_a_driver_and_needs_no_kfd(machine):
    machine.add_gpu("amd", 3)
    (machine.root / "dev/kfd").unlink()
    machine.register("rusticl", f"{runtimes.library('rusticl')}\n")
    assert_cause(machine, "rusticl-disabled", "export RUSTICL_ENABLE=radeonsi", fails=False)
    machine.env["RUSTICL_ENABLE"] = "llvmpipe"
    assert machine.json("list").finding("rusticl-misconfigured")["command"].endswith("=llvmpipe,radeonsi")
    machine.env["RUSTICL_ENABLE"] = "radeonsi"
    assert failures(machine, machine.json("list")) == {"gpu-lost"}
    machine.add_driver("mesa", **cards("amd", 3))
    assert_healthy(machine)


@pytest.mark.parametrize(
    ("words", "code"),
    [("WARNING: Resizable BAR not detected", "bar-too-small"), ("no compiler library", "driver-gave-up")],
)
def test_what_a_driver_prints_while_it_gives_up_is_the_evidence(machine, words, code):
    machine.add_gpu("intel", 3)
    library = compile_library(machine.folder / "libigdrcl.so", PRINTS_AND_GIVES_UP % words)
    machine.register("intel", f"{library}\n")
    assert words in assert_cause(machine, code)["evidence"]


def test_an_environments_library_is_blamed_and_the_advice_brings_the_driver_back(machine):
    for folder, symbol in (("system", "wanted"), ("env", "other")):
        compile_library(machine.folder / folder / "librt9.so", f"int {symbol};", "-Wl,-soname,librt9.so")
    driver = machine.make_driver("real")
    source, needed = "extern int wanted; int *use = &wanted;", (machine.folder / "system/librt9.so", driver)
    machine.register(
        "vendor", compile_library(machine.folder / "libv.so", source, "-Wl,--no-as-needed", *needed)
    )
    machine.env["LD_LIBRARY_PATH"] += f":{machine.folder}/env:{machine.folder}/system"
    finding = assert_cause(machine, "library-shadowed", f"{machine.folder}/env", fails=False)
    assert str(machine.folder) not in machine.json("list", "--redact").stdout
    mended = machine.shell(f"{finding['command']} && clinfo-py list --json")
    assert (".disabled" in str(finding), mended.status, problems(mended)) == (False, 0, [])


def test_a_registration_for_32_bit_programs_is_harmless_unless_it_is_the_only_one(machine):
    machine.add_driver("good")
    # The header of a 32-bit library, which is all that the dynamic linker reads of it.
    (library := machine.folder / "libamdocl.so").write_bytes(b"\x7fELF\1\1\1".ljust(1024, b"\0"))
    machine.register("other", f"{library}\n")
    machine.register("named", "libamdocl32.so\n")
    assert_healthy(machine)
    machine.add_gpu("amd", 3)
    assert_cause(machine, "only-32-bit-driver", fails=False)


@pytest.mark.parametrize(
    ("mark", "command"), [("FLATPAK_ID", "flatpak run --device=all"), ("SNAP", ":opengl")]
)
def test_a_sandbox_is_named_with_its_own_options(machine, mark, command):
    machine.env[mark] = "/snap/app/1"
    machine.add_gpu("amd", 3)
    assert "docker" not in str(assert_cause(machine, "sandboxed", command, fails=False))
    serve(machine, "amd", 3)
    assert_healthy(machine)


def test_nixos_keeps_its_registrations_elsewhere(machine):
    folder = "/run/opengl-driver/etc/OpenCL/vendors"
    machine.write(f"{folder}/good.icd", machine.make_driver("good"))
    assert_cause(machine, "vendors-overridden", f"export OCL_ICD_VENDORS={folder}/", fails=False)
    machine.env["OCL_ICD_VENDORS"] = f"{machine.root}{folder}/"
    assert_healthy(machine)


def test_amds_driver_without_a_temporary_folder(machine):
    machine.add_gpu("amd", 3)
    serve(machine, "amd", 3, faults=["error -6 at queue"])
    assert machine.json("list").codes("error") == {"queue-failed"}
    machine.env["TMPDIR"] = str(machine.folder / "gone")
    assert_cause(machine, "temporary-folder", "TMPDIR", "gone")


def test_one_driver_in_two_files_is_one_finding_whose_advice_keeps_one(machine):
    library = machine.add_driver("first", **cards("amd", 1, 2))
    machine.register("second", f"{library}\n")
    if len(machine.json("list").devices) == 2:
        pytest.skip("this loader loads a library once")
    finding = assert_cause(machine, "duplicate-device", "first.icd", "second.icd", fails=False)
    machine.shell(finding["command"].replace("sudo ", ""))
    assert_healthy(machine)


def test_an_obsolete_driver_is_removed_only_beside_a_good_one(machine):
    machine.add_driver("MesaOpenCL", **cards("amd", 3))
    assert_healthy(machine)
    serve(machine, "amd", 3)
    assert_cause(machine, "obsolete-driver", "MesaOpenCL.icd.disabled", fails=False)
    machine.add_driver("MesaOpenCL", "error -11 at build", **cards("amd", 3))
    assert_cause(machine, "obsolete-driver", "MesaOpenCL.icd.disabled", "build-failed", command="doctor")


def test_doctor_says_that_only_a_cpu_works_and_why(machine):
    machine.add_driver("cpu", properties={TYPE: icd.ulong(2), NAME: icd.text("processor")})
    machine.add_gpu("amd", 3, has_node=False)
    machine.write("/run/.containerenv")
    screen = machine.run("doctor", "--type", "gpu")
    places = [screen.stdout.find(text) for text in ("--device /dev/dri IMAGE", "Only a CPU", "(no-match)")]
    assert (screen.status, sorted(places), min(places) > 0) == (3, places, True), screen
    assert machine.json("list").codes("warning") == set()
