import os
import re
import subprocess

import pytest

from clinfo_py.report import DeviceNode, Gpu, Host, Report, Scope
from clinfo_py.rules.diagnosis import diagnose

from . import icd, runtimes
from .machine import NAME, address, cards


def follow(machine, finding):
    """Type the advice, and list again in the same shell."""
    command = finding["command"].replace("sudo ", "")
    return machine.shell(f"{{ {command}; }} >/dev/null && clinfo-py list --json")


def compile_library(machine, name, *options):
    library = machine.folder / f"lib{name}.so"
    subprocess.run(
        ["cc", "-shared", "-o", library, "-x", "c", "/dev/null", "-x", "none", *options], check=True
    )
    return library


def test_a_healthy_machine_gets_a_short_all_clear(machine):
    machine.add_runtime()
    machine.add_driver("rusticl", devices=0)
    machine.add_gpu("aspeed", 2)
    result = machine.run("doctor")
    assert (result.status, result.stderr) == (0, "")
    assert result.stdout.startswith("All clear: 1 device working.\n")
    assert len(result.stdout.splitlines()) < 12


def test_no_driver_at_all(machine):
    machine.write("/etc/os-release", 'ID=ubuntu\nID_LIKE="debian"')
    result = machine.json("doctor")
    assert result.status == 3
    assert result.finding("no-driver")["command"].endswith("apt-get install pocl-opencl-icd")


def test_each_way_in_which_a_registration_is_broken(machine):
    machine.add_driver("good")
    needed = compile_library(machine, "needed", "-Wl,-soname,libneeded.so")
    machine.register("dependent", compile_library(machine, "dependent", "-Wl,--no-as-needed", needed))
    machine.register("missing", "libmissing.so\n")
    machine.register("other", compile_library(machine, "other"))
    machine.register("garbage", machine.write("/garbage.so", "no library"))
    machine.register("empty", "")
    machine.register("locked", "liblocked.so\n")
    (machine.vendors / "locked.icd").chmod(0o200)
    (machine.vendors / "dangling.icd").symlink_to("nowhere")
    result = machine.json("list", unprivileged=True)
    assert (result.status, result.stderr.count("\n")) == (0, 1)
    found = {finding["subject"]: finding["code"] for finding in result.report["findings"]}
    assert found.pop("locked.icd") in {"icd-unreadable", "library-missing"}
    assert found == {
        "dependent.icd": "dependency-missing",
        "missing.icd": "library-missing",
        "other.icd": "not-a-driver",
        "garbage.icd": "library-unloadable",
        "empty.icd": "icd-empty",
        "dangling.icd": "icd-unreadable",
    }
    assert "libneeded.so" in result.finding("dependency-missing")["message"]
    assert all(finding["command"] for finding in result.report["findings"])


@pytest.mark.parametrize("entry", ["{}\r\n", "{} \n", "\ufeff{}\n"])
def test_stray_characters_are_named_and_the_advice_mends_them(machine, entry):
    library = machine.make_driver("it's $(touch pwned) `x`")
    machine.register("a b;c", entry.format(library))
    result = machine.json("doctor")
    assert result.status == 3
    assert follow(machine, result.finding("icd-whitespace")).status == 0
    assert not (machine.folder / "pwned").exists()


def test_an_unregistered_driver_is_named_and_the_advice_brings_it_back(machine):
    machine.add_driver("other")
    machine.add_gpu("nvidia", 1)
    folder = machine.folder / "lib"
    library = machine.make_driver("nv", folder=folder, **cards("nvidia", 1))
    for suffix in ("", ".settings"):
        library.with_name(library.name + suffix).rename(folder / f"libnvidia-opencl.so.1{suffix}")
    machine.write(f"{folder}/libnvidia-opencl.so.1")
    result = machine.json("doctor")
    assert result.codes("warning") == {"driver-unregistered"}
    mended = follow(machine, result.finding("driver-unregistered"))
    assert (mended.device("nvidia card")["status"], mended.report["findings"]) == ("ok", [])


def test_a_variable_that_the_loader_ignores_and_loaders_that_disagree(machine):
    machine.add_driver("good")
    machine.env["OCL_ICD_FILENAMES"] = str(machine.make_driver("named"))
    result = machine.json("doctor")
    if "OCL_ICD_FILENAMES" in result.report["host"]["loader"]["variables"]:
        assert len(result.devices) == 2
        return
    assert result.codes("warning") == {"variable-ignored", "loaders-disagree"}
    assert len(follow(machine, result.finding("variable-ignored")).devices) == 2


def test_a_variable_that_hides_the_systems_folder(machine):
    machine.write("/etc/OpenCL/vendors/some.icd", "libsome.so")
    assert machine.json("list").finding("vendors-overridden")["command"] == "unset OCL_ICD_VENDORS"


@pytest.mark.parametrize(("value", "code"), [(None, "rusticl-disabled"), ("1", "rusticl-misconfigured")])
def test_rusticl_needs_the_name_of_a_driver(machine, value, code):
    machine.register("rusticl", f"{runtimes.library('rusticl')}\n")
    machine.env |= {"RUSTICL_ENABLE": value} if value else {}
    assert follow(machine, machine.json("list").finding(code)).status == 0


def test_a_variable_that_leaves_pocl_without_devices(machine):
    machine.add_runtime("pocl")
    machine.env["POCL_DEVICES"] = "cpux"
    assert follow(machine, machine.json("list").finding("pocl-misconfigured")).status == 0


def test_a_node_that_this_user_may_not_open(machine):
    machine.add_gpu("amd", 3).chmod(0o444)
    result = machine.json("list", unprivileged=True)
    assert result.codes("warning") == {"device-node-denied", "no-driver", "no-device"}
    assert "/dev/dri/renderD128" in result.finding("no-device")["message"]


def _without_uvm(machine):
    machine.add_gpu("nvidia", 1)
    machine.add_driver("nvidia-opencl", "error -1001 at load")
    (machine.root / "dev/nvidia-uvm").unlink()


def _hidden(machine):
    machine.add_gpu("nvidia", 1)
    machine.env["CUDA_VISIBLE_DEVICES"] = ""


def _not_allotted(machine):
    machine.add_gpu("nvidia", 1, has_node=False)
    machine.write("/.dockerenv")


@pytest.mark.parametrize(
    ("arrange", "code"),
    [
        (_without_uvm, "uvm-not-loaded"),
        (_hidden, "gpu-hidden"),
        (_not_allotted, "gpu-not-allotted"),
        (lambda machine: machine.env.update(ROCR_VISIBLE_DEVICES=""), "gpu-hidden"),
        (lambda machine: machine.add_gpu("amd", 1, kernel_driver=None), "kernel-driver-missing"),
        (lambda machine: machine.add_gpu("nvidia", 1, has_node=False), "device-node-missing"),
        (lambda machine: machine.add_gpu("intel", 1), "gpu-without-driver"),
        (lambda machine: machine.write("/dev/mali0"), "gpu-without-driver"),
        (lambda machine: machine.write("/proc/sys/kernel/osrelease", "6.6-microsoft-standard-WSL2"), "wsl"),
        (lambda machine: machine.add_driver("idle", "error -1001 at load"), "driver-idle"),
    ],
)
def test_the_likeliest_cause_of_having_no_device(machine, arrange, code):
    arrange(machine)
    result = machine.json("list")
    assert result.status == 3
    assert result.finding(code)["message"] in result.stderr


def test_a_card_that_a_cgroup_withholds_is_nothing():
    def codes(access):
        gpu = Gpu("nvidia", address(1), "nvidia", (DeviceNode("/dev/nvidia0", access),))
        report = Report(format_version=1, host=Host(gpus=(gpu,)), platforms=(), scope=Scope())
        return {finding.code for finding in diagnose(report).findings}

    assert "gpu-lost" in codes("open")
    assert codes("withheld") == {"gpu-not-allotted", "no-device"}


def test_one_card_offered_twice_is_a_warning(machine):
    machine.add_driver("rocm", **cards("amd", 1))
    machine.add_driver("mesa", **cards("amd", 1))
    result = machine.json("doctor")
    assert (result.status, result.codes("warning")) == (0, {"duplicate-device"})


def test_a_bug_report_is_short_and_holds_nothing_personal(machine):
    machine.env["USER"] = "jdoe"
    machine.env["POCL_CACHE_DIR"] = str(machine.folder / "jdoe-cache")
    machine.env["CUDA_VISIBLE_DEVICES"] = "GPU-a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1"
    settings = cards("amd", *range(1, 41))
    settings["properties"][NAME] = icd.text(f"{os.uname().nodename} " + "long " * 2000)
    machine.add_driver("many", "error -2 at context", **settings)
    assert machine.run("doctor", "--report", "bug.md").status == 1
    markdown = (machine.folder / "bug.md").read_text()
    assert 10_000 < len(markdown) < 65_000
    assert re.findall("^## (.*)", markdown, re.MULTILINE)[0::3] == ["System", "Main properties"]
    assert "CL_DEVICE_NOT_AVAILABLE" in markdown
    redacted = machine.json("list", "--redact")
    assert len({device["uuid"] for device in redacted.devices}) == 40
    for text in (markdown, redacted.stdout):
        assert not re.search(rf"jdoe|a1a1|{machine.folder}|\b{os.uname().nodename}\b", text)


def test_intels_driver_without_its_gpu_raises_no_alarm(machine):
    machine.add_driver("good")
    machine.add_driver("igdrcl", "error -6 at load")
    result = machine.json("check", "--strict")
    assert (result.status, result.codes("info")) == (0, {"driver-idle"})
    machine.add_gpu("intel", 1)
    assert machine.json("check").codes("error") == {"gpu-lost"}


def test_one_library_under_two_names_is_not_skipped(machine):
    library = machine.add_driver("good")
    machine.register("again", f"{library.parent}/./{library.name}\n")
    assert machine.json("list").codes("warning") <= {"duplicate-device"}


def test_a_broken_system_loader_fails_check(machine):
    machine.add_driver("good")
    (machine.folder / "lib/libOpenCL.so.1").unlink(missing_ok=True)
    (machine.folder / "lib/libOpenCL.so.1").touch()
    result = machine.json("check")
    assert (result.codes("error"), result.devices[0]["status"]) == ({"loader-broken"}, "ok")


@pytest.mark.parametrize(
    "path", ["/scratch/alice/v", "/data/Alice2", "/home/users/bob/lib:/opt/bob", "/mnt/c/Users/Jane Doe/lib"]
)
def test_names_in_paths_are_redacted(machine, path):
    machine.env |= {"USER": "root", "SUDO_USER": "alice", "POCL_PATH": path}
    assert not re.search(
        "alice|bob|jane|doe",
        machine.json("list", "--redact").report["host"]["environment"]["POCL_PATH"],
        re.I,
    )


def test_a_vendors_platform_without_devices_on_a_machine_without_cards_is_the_cause(machine):
    machine.add_driver("amdocl64", devices=0)
    result = machine.json("doctor")
    assert (result.status, result.finding("driver-idle")["severity"]) == (3, "warning")
