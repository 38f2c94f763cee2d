"""Cards, drivers and kernel logs for a Machine, as their vendors' conventions have them."""

import struct
import subprocess

import clinfo_py

from . import icd
from .machine import EXTENSIONS, NAME, VENDOR_ID, address, cards

LIBRARIES = {"nvidia": "nvidia-opencl", "amd": "amdocl64", "intel": "igdrcl"}
AMD_TOPOLOGY = 0x4037
NO_PLATFORM = "error -1001 at load"


def serve(machine, vendor, *buses, faults=()):
    """Install the vendor's driver, which offers the cards on these buses, or no platform without any."""
    settings = cards(vendor, *buses) if buses else {}
    return machine.add_driver(LIBRARIES[vendor], *(faults if buses else [NO_PLATFORM]), **settings)


def set_file(machine, bus, name, text):
    return machine.write(f"/sys/bus/pci/devices/{address(bus)}/{name}", text)


def fall_off_bus(machine, bus):
    set_file(machine, bus, "config", "").write_bytes(b"\xff" * 64)


def unbind(machine, bus, driver=None):
    """Take a card from its kernel driver, and give it to another if one is named."""
    link = machine.root / f"sys/bus/pci/devices/{address(bus)}/driver"
    link.unlink()
    if driver:
        link.symlink_to(f"../../drivers/{driver}")
        set_file(machine, bus, "drm/renderD190/dev", "")
        machine.write("/dev/dri/renderD190")


def log(machine, *lines):
    machine.write(
        "/dev/kmsg", "\n".join(f"3,{number},{number}00,-;{line}" for number, line in enumerate(lines))
    )


def add_instinct(machine, domain, bus, *, partitions=1):
    """Put an AMD accelerator on the bus and into KFD's topology, and return its folder."""
    card = f"/sys/bus/pci/devices/{domain:04x}:{bus:02x}:00.0"
    node = f"renderD{128 + 16 * domain + bus}"
    machine.write(f"{card}/class", "0x120000")
    (machine.write(f"{card}/vendor", "0x1002").parent / "driver").symlink_to("../../drivers/amdgpu")
    for path in (f"{card}/drm/{node}/dev", f"/dev/dri/{node}", "/dev/kfd"):
        machine.write(path)
    for part in range(partitions):
        add_kfd_node(machine, domain, bus << 8 | part, 90402)
    return card


def add_kfd_node(machine, domain, location, target):
    fields = {"simd_count": 4, "gfx_target_version": target, "location_id": location, "domain": domain}
    text = "\n".join(f"{name} {value}" for name, value in fields.items())
    machine.write(f"/sys/class/kfd/kfd/topology/nodes/{domain}{location}/properties", text)


def serve_rocm(machine, *places):
    """Install ROCm's driver with a device at each (bus, function). It tells no domain and no UUID."""
    properties = {
        VENDOR_ID: icd.uint(0x1002),
        NAME: icd.text("gfx942"),
        EXTENSIONS: icd.text("cl_amd_device_attribute_query"),
        **{
            (index, AMD_TOPOLOGY): struct.pack("I17x3B", 1, bus, 0, part)
            for index, (bus, part) in enumerate(places)
        },
    }
    machine.add_driver("amdocl64", devices=len(places), properties=properties)


def compile_library(path, source, *options):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-o", path, "-xc", "-", "-xnone", *options]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def problems(result):
    """The errors and warnings of a report, without the bare facts that there is no device or no match."""
    return [
        finding
        for finding in result.report["findings"]
        if finding["severity"] != "info" and finding["code"] not in {"no-device", "no-match"}
    ]


def failures(machine, result, **terms):
    """The codes with which `check` fails on this report, apart from its devices being untested."""
    (saved := machine.folder / "saved.json").write_text(result.stdout)
    return {each.code for each in clinfo_py.check(source=saved, **terms).errors} - {"not-tested"}
