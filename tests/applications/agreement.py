import re
from pathlib import Path

import pytest

from .. import runtimes
from .cases import PLATFORMS, RUNTIMES, set_up

# The test devices and real runtimes that an older release takes although the profile does not, and why.
TAKEN_BY_OLDER = {
    "darktable 4.2.1": {
        "on an unknown platform": "It has no switch for each driver.",
        "rusticl-as-gpu": "It has no switch for each driver.",
        "through direct3d": "It has no switch for each driver.",
        "opencl 1.1": "It refuses only OpenCL 1.0.",
        "memory under 800 MiB": "It asks for 512 MiB.",
    },
    "hashcat 6.2.6": {
        "pocl": "It takes PoCL from 1.9.",
        "pocl 4.0": "It takes PoCL from 1.9.",
        "pocl with llvm 9": "It takes LLVM from 9.",
        **dict.fromkeys(
            ("nvidia 470", "nvidia 390"), "Of NVIDIA's drivers it refuses only 440 before 440.64."
        ),
        "no profiling": "It lists the device, and fails only later, when it makes that queue.",
        "amd 2906": "It takes AMD's driver from 2117.",
        "intel cpu 18": "It takes any runtime whose version has four parts.",
        "intel without queries": "It does not ask them.",
        "through direct3d": "It does not know Microsoft's platform.",
    },
}
# `hashcat -I` skips the rules on driver versions and types, and names no device whose query or queue fails.
ONLY_IN_A_RUN = {
    *("nvidia 470", "nvidia 390", "amd 2906", "intel cpu 18", "accelerator", "no profiling"),
    *("nvidia without queries", "amd without queries", "intel without queries", "through direct3d"),
}


def ask_darktable(machine, names):
    """Return its version, and the devices that darktable-cltest ends up with."""
    program = runtimes.tool("darktable-cltest")
    # Its own kernels would take minutes to build for each device.
    data = machine.folder / "data"
    (data / "kernels").mkdir(parents=True)
    for entry in (Path(program).parent.parent / "share/darktable").iterdir():
        if entry.name != "kernels":
            (data / entry.name).symlink_to(entry)
    (data / "kernels/programs.conf").write_text("one.cl 0\n")
    (data / "kernels/one.cl").write_text("kernel void one(global int *out) { *out = 1; }\n")
    # Without a checksum, older releases would benchmark each device.
    log = machine.execute(program, "--datadir", data, "--conf", "opencl_checksum=OFF").stdout
    assert "FINALLY" in log, log
    # Newer releases put the platform's name before the device's.
    listed = re.findall(r"\[opencl_init\]\s+\d+\s+'(.*)'", log)
    taken = {max((name for name in names if each.endswith(name)), key=len) for each in listed}
    return re.search(r"darktable (\d+\.\d+\.\d+)", machine.execute(program, "--version").stdout)[1], taken


def hashcat(machine, *arguments):
    # It ignores HOME, and refuses to run beside another instance with the same folder.
    machine.env["XDG_DATA_HOME"] = str(machine.folder)
    result = machine.execute(runtimes.tool("hashcat"), *arguments)
    return re.search(r"hashcat \(v(.*?)\)", result.stdout)[1], result


def ask_hashcat_for_information(machine, names):
    """Return its version, and the devices against which `hashcat -I` says nothing."""
    version, result = hashcat(machine, "-I")
    refused = {int(number) for number in re.findall(r"\* Device #(\d+): ", result.stderr)}
    return version, {name for number, name in enumerate(names, 1) if number not in refused}


def run_hashcat(machine, names):
    """Return its version, and the devices that a real run does not skip."""
    # Without -D, a CPU is left out beside a GPU, which the profile gives as a note.
    types = ["-D", "1,2"] if "cpu" in names else []
    version, result = hashcat(machine, *types, "-a", "3", "0" * 32, "?d")
    used = re.findall(r"\* Device #(\d+): .* MB", result.stdout)
    return version, {names[int(number) - 1] for number in used}


def compare(machine, case, profile, ask, untold=frozenset()):
    ours = machine.json("list", "--profile", profile, "--no-validate")
    names = [device["name"] for device in ours.devices]
    suited = {device["name"] for device in ours.devices if device["suitability"]["outcome"] == "suits"}
    assert (names != [], ours.status) == (True, 0 if suited else 3), ours
    version, taken = ask(machine, names)
    is_same_release = version == ours.report["profiles"][0]["version"]
    older = {} if is_same_release else TAKEN_BY_OLDER.get(f"{profile} {version}")
    assert older is not None, f"List how {profile} {version} differs from its profile."
    excused = {name for name in names if (name if case in PLATFORMS else case) in older}
    assert taken - untold == (suited | excused) - untold


@pytest.mark.parametrize("case", [*RUNTIMES, *PLATFORMS])
def test_darktable_takes_the_devices_that_suit_its_profile(machine, case):
    set_up(machine, case)
    compare(machine, case, "darktable", ask_darktable)


@pytest.mark.parametrize("case", [*RUNTIMES, *PLATFORMS])
def test_hashcat_objects_to_the_devices_that_do_not_suit_its_profile(machine, case):
    set_up(machine, case)
    compare(machine, case, "hashcat", ask_hashcat_for_information, ONLY_IN_A_RUN)


@pytest.mark.parametrize("case", PLATFORMS)
def test_a_run_of_hashcat_uses_the_devices_that_suit_its_profile(machine, case):
    # The run ends at its first build, after it has listed its devices.
    set_up(machine, case, "error -11 at build")
    compare(machine, case, "hashcat", run_hashcat)
