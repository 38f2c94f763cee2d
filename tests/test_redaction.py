"""--redact on a report that someone else saved."""

import json
import re

import pytest

PERSONAL = [
    *("/home/CORP/NAME", "/home/corp.example.com/NAME", "/home/physics/NAME", "/home/local/CORP/NAME"),
    *("/home/CORP\\NAME", "/home/CORP+NAME", "/home/NAME@corp.example.com", "/export/home/NAME", "~NAME"),
    *("/nfs/home/NAME", "/gpfs/users/NAME", "/scratch/NAME", "/lustre/scratch/physics/NAME", "/u/NAME"),
    *("/global/homes/x/NAME", "/home1/01234/NAME", "/afs/example.org/user/x/NAME", "/run/media/NAME"),
    *("/var/home/NAME", "/usr/home/NAME", "/Users/NAME", "C:\\Users\\Ann NAME", "/mnt/c/Users/Ann NAME"),
    *("/data/NAME", "/tmp/NAME", "-L/home/NAME", "/opt/rocm/lib:/home/NAME", "/home//NAME"),
]
SYSTEM = [
    *("/usr/lib/x86_64-linux-gnu/libpocl.so.2", "/etc/OpenCL/vendors/nvidia.icd", "/opt/rocm-6.1/lib"),
    *("/usr/local/cuda/lib64", "/dev/dri/renderD128", "/gpfs/apps/cuda/12.4/lib64", "/tmp/pocl"),
    "/scratch/local/lib",
    *("/usr/share/data/x", "/run/opengl-driver/lib", "symbol memcpy@GLIBC_2.14", "about ~5 GB/s, I/O"),
]


@pytest.fixture
def redacted(machine, saved_check):
    def redact(texts):
        report = json.loads(saved_check.read_text())
        report["host"]["environment"] = {f"POCL_{index}": text for index, text in enumerate(texts)}
        result = machine.json("dump", "--from", "-", "--redact", stdin=json.dumps(report).encode())
        return list(result.report["host"]["environment"].values())

    return redact


def test_no_shape_of_home_leaves_its_user_and_each_keeps_its_library(redacted):
    # Each has a user of its own, so that none is found with another's help.
    paths = [f"{path.replace('NAME', f'zq{index}x')}/lib/libpocl.so.2" for index, path in enumerate(PERSONAL)]
    found = redacted(paths)
    assert [each for each in found if re.search("zq|Ann|CORP|corp", each)] == []
    assert [each for each in found if not each.endswith("/lib/libpocl.so.2")] == []


def test_a_user_found_in_one_path_is_removed_everywhere(redacted):
    texts = ["/home/CORP/jdoe/lib", "/var/cache/pocl-jdoe", "usermod -aG render jdoe", "/run/user/1234/bus"]
    expected = ["~/lib", "/var/cache/pocl-<user>", "usermod -aG render <user>", "/run/user/<user>/bus"]
    assert redacted([*texts, "mail bob@example.com"]) == [*expected, "mail <user>"]


def test_system_paths_stay_whole_even_beside_a_user_called_nvidia(redacted):
    assert redacted(["/home/nvidia/lib", *SYSTEM]) == ["~/lib", *SYSTEM]
