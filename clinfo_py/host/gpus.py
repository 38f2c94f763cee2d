"""The GPUs that the kernel knows of, and whether this process may open their device nodes."""

import ctypes
import errno
import os
import sys
from pathlib import Path

from ..report import DeviceNode, Gpu
from . import files

# Other vendors' display chips, such as a server's ASPEED or Matrox, have no OpenCL to miss.
VENDORS = {0x10DE: "nvidia", 0x1002: "amd", 0x8086: "intel"}
AMD_SERVER_DISPLAY_CHIPS = {0x515E, 0x4752}
DISPLAY_CLASS, ACCELERATOR_CLASS = 0x03, 0x12
PASSTHROUGH_DRIVERS = {"vfio-pci", "pci-stub", "pciback"}
KERNEL_MODULES = {"nvidia": ("nvidia",), "amd": ("amdgpu",), "intel": ("i915", "xe")}
# The high bytes of the device ids of DG1, Arc, Flex and Max, which a virtual machine may put on bus 0.
INTEL_CARDS = {0x0B, 0x49, 0x4F, 0x56, 0xE2}


def pci_folder(address: str) -> Path:
    return files.at(f"/sys/bus/pci/devices/{address}")


def find_gpus() -> tuple[Gpu, ...]:
    on_bus = {folder.name: _pci_gpu(folder) for folder in files.find("/sys/bus/pci/devices/*")}
    # A sandbox may show NVIDIA's own list and no bus.
    off_bus = [
        Gpu("nvidia", folder.name, "nvidia", _nvidia_nodes(folder.name))
        for folder in files.find("/proc/driver/nvidia/gpus/*")
        if folder.name not in on_bus
    ]
    mali = [
        Gpu("arm", None, "mali", (device_node(files.outside(node)),)) for node in files.find("/dev/mali[0-9]")
    ]
    return (*filter(None, on_bus.values()), *off_bus, *mali)


def loaded_modules() -> tuple[str, ...]:
    """Return the names of the GPU kernel drivers that are loaded."""
    names = (name for names in KERNEL_MODULES.values() for name in names)
    return tuple(name for name in names if files.exists(files.at(f"/sys/module/{name}")))


def nvidia_uvm() -> DeviceNode | None:
    """Return the node of the nvidia_uvm module, or None where that is not loaded."""
    node = device_node("/dev/nvidia-uvm")
    return node if node.access != "absent" or files.exists(files.at("/sys/module/nvidia_uvm")) else None


def _pci_gpu(folder: Path) -> Gpu | None:
    kind = (files.read_integer(folder / "class", 16) or 0) >> 16
    if kind not in {DISPLAY_CLASS, ACCELERATOR_CLASS}:
        return None
    vendor = VENDORS.get(files.read_integer(folder / "vendor", 16) or 0)
    driver = (folder / "driver").readlink().name if (folder / "driver").is_symlink() else None
    if vendor is None or driver in PASSTHROUGH_DRIVERS or (kind == ACCELERATOR_CLASS and vendor != "amd"):
        return None
    model = files.read_integer(folder / "device", 16)
    if vendor == "amd" and model in AMD_SERVER_DISPLAY_CHIPS:
        return None
    if driver == "nvidia":
        return Gpu(vendor, folder.name, driver, _nvidia_nodes(folder.name))
    paths = [f"/dev/dri/{node.name}" for node in sorted(folder.glob("drm/renderD*"))]
    if driver == "amdgpu" and paths:
        paths.append("/dev/kfd")
    nodes = tuple(map(device_node, paths))
    return Gpu(vendor, folder.name, driver, nodes, _is_integrated(vendor, folder.name, model))


def _is_integrated(vendor: str, address: str, model: int | None) -> bool:
    if vendor == "intel":
        return address.startswith("0000:00:") and (model or 0) >> 8 not in INTEL_CARDS
    # AMD gives the graphics of its processors ids below 0x2000, and before Zen from 0x9600.
    return vendor == "amd" and model is not None and not 0x2000 <= model < 0x9600


def _nvidia_nodes(address: str) -> tuple[DeviceNode, ...]:
    information = files.read_fields(files.at(f"/proc/driver/nvidia/gpus/{address}/information"), ":")
    minor = information.get("Device Minor")
    return (device_node(f"/dev/nvidia{minor}"), device_node("/dev/nvidiactl")) if minor else ()


def device_node(path: str) -> DeviceNode:
    # Opening a node can wake a sleeping GPU or hang on a dead one. os.access hides the errno, and only
    # that tells a cgroup's refusal from a file's mode.
    node = files.at(path)
    if sys.platform == "win32" or not files.exists(node):
        return DeviceNode(path, "absent")
    if ctypes.CDLL(None, use_errno=True).access(bytes(node), os.R_OK | os.W_OK) == 0:
        return DeviceNode(path, "open")
    if ctypes.get_errno() == errno.EPERM:
        return DeviceNode(path, "withheld")
    try:
        return DeviceNode(path, "denied", node.group())
    except KeyError:
        return DeviceNode(path, "denied", str(node.stat().st_gid))
