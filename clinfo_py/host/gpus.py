"""The GPUs that the kernel knows of, and whether this process may open their device nodes."""

import ctypes
import errno
import os
from pathlib import Path

from msgspec.structs import replace

from ..report import DeviceNode, Gpu
from . import files

# Other vendors' display chips, such as a server's ASPEED or Matrox, have no OpenCL to miss.
VENDORS = {0x10DE: "nvidia", 0x1002: "amd", 0x8086: "intel"}
AMD_SERVER_DISPLAY_CHIPS = {0x515E, 0x4752}
DISPLAY_CLASS, ACCELERATOR_CLASS = 0x03, 0x12
PASSTHROUGH_DRIVERS = {"vfio-pci", "pci-stub", "pciback", "nvgrace_gpu_vfio_pci", "xe-vfio-pci"}
KERNEL_MODULES = {"nvidia": ("nvidia",), "amd": ("amdgpu",), "intel": ("i915", "xe")}
# The high bytes of the device ids of DG1, Arc, Flex and Max, which a virtual machine may put on bus 0.
INTEL_CARDS = {0x0B, 0x49, 0x4F, 0x56, 0xE2}
INTEL_TWO_TILE_MODELS = {0x0B69, *range(0x0BD0, 0x0BD9)}
# The kernel drivers of the GPUs on Arm boards, which sit on no PCI bus, and their vendors.
BOARD_DRIVERS = {
    "panfrost": "arm",
    "panthor": "arm",
    "msm": "qualcomm",
    "msm_dpu": "qualcomm",
    "msm_mdp": "qualcomm",
    "adreno": "qualcomm",
    "v3d": "broadcom",
    "asahi": "apple",
}
COMPUTE_NODE = "/dev/kfd"


def pci_folder(address: str) -> Path:
    return files.at(f"/sys/bus/pci/devices/{address}")


def is_switched_off(gpu: Gpu) -> bool:
    return files.read(files.at("/proc/acpi/bbswitch")) == f"{gpu.address} OFF"


def is_asleep(gpu: Gpu) -> bool:
    """Return whether a laptop has powered the card down. Reading from it would wake it."""
    status = files.read(pci_folder(gpu.subject) / "power/runtime_status")
    return is_switched_off(gpu) or status in {"suspended", "suspending"}


def find_gpus() -> tuple[tuple[Gpu, ...], tuple[str, ...]]:
    """Return the GPUs that are this system's, and the addresses of those kept for virtual machines."""
    on_bus = {folder.name: _pci_gpu(folder) for folder in files.find("/sys/bus/pci/devices/*")}
    # A sandbox may show NVIDIA's own list and no bus.
    unlisted = [
        _nvidia_gpu(Gpu("nvidia", folder.name, "nvidia"))
        for folder in files.find("/proc/driver/nvidia/gpus/*")
        if folder.name not in on_bus
    ]
    found = [gpu for gpu in (*on_bus.values(), *unlisted, *_board_gpus()) if gpu]
    passed_through = tuple(gpu.subject for gpu in found if gpu.kernel_driver in PASSTHROUGH_DRIVERS)
    return _with_compute_nodes([gpu for gpu in found if gpu.subject not in passed_through]), passed_through


def _driver_of(folder: Path) -> str | None:
    return (folder / "driver").readlink().name if (folder / "driver").is_symlink() else None


def _board_gpus() -> list[Gpu]:
    found = [(node, "mali") for node in files.find("/dev/mali[0-9]")]
    for folder in files.find("/sys/class/drm/renderD*"):
        if (driver := _driver_of(folder / "device")) in BOARD_DRIVERS:
            found.append((files.at(f"/dev/dri/{folder.name}"), driver))
    return [
        Gpu(
            BOARD_DRIVERS.get(driver, "arm"),
            None,
            driver,
            (device_node(files.outside(node)),),
            driver != "mali",
        )
        for node, driver in found
    ]


def _with_compute_nodes(gpus: list[Gpu]) -> tuple[Gpu, ...]:
    """Add to AMD's cards what the topology of their compute driver, KFD, tells."""
    paths = files.find("/sys/class/kfd/kfd/topology/nodes/*/properties")
    nodes = [files.read_fields(path, " ") for path in paths]
    by_address: dict[str, list[int]] = {}
    for node in nodes:
        numbers = {name: int(value) for name, value in node.items() if value.isdecimal()}
        if numbers.get("simd_count"):
            # A partition has its number in place of the function, or above the bus.
            place = numbers.get("location_id", 0)
            slot = f"{numbers.get('domain', 0):04x}:{place >> 8 & 0xFF:02x}:{place >> 3 & 0x1F:02x}"
            is_function = any(gpu.address == f"{slot}.{place & 7}" for gpu in gpus)
            address = f"{slot}.{place & 7 if is_function else 0}"
            by_address.setdefault(address, []).append(numbers.get("gfx_target_version", 0))

    def described(gpu: Gpu) -> Gpu:
        if versions := by_address.get(gpu.subject):
            major, minor, step = versions[0] // 10000, versions[0] // 100 % 100, versions[0] % 100
            return replace(gpu, parts=len(versions), target=f"gfx{major}{minor:x}{step:x}" if major else None)
        # The node of a card that a cgroup withholds cannot be read.
        return replace(gpu, parts=0) if nodes and all(nodes) else gpu

    return tuple(described(gpu) if gpu.kernel_driver == "amdgpu" else gpu for gpu in gpus)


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
    driver = _driver_of(folder)
    if vendor is None or (kind == ACCELERATOR_CLASS and vendor != "amd"):
        return None
    model = files.read_integer(folder / "device", 16)
    if vendor == "amd" and model in AMD_SERVER_DISPLAY_CHIPS:
        return None
    if driver == "nvidia":
        return _nvidia_gpu(Gpu(vendor, folder.name, driver, model=model))
    paths = [f"/dev/dri/{node.name}" for node in sorted(folder.glob("drm/renderD*"))]
    if driver == "amdgpu" and paths:
        paths.append(COMPUTE_NODE)
    nodes = tuple(map(device_node, paths))
    tiles = 2 if vendor == "intel" and model in INTEL_TWO_TILE_MODELS else None
    return Gpu(vendor, folder.name, driver, nodes, is_integrated(vendor, folder.name, model), model, tiles)


def is_integrated(vendor: str, address: str, model: int | None) -> bool:
    if vendor == "intel":
        return address.startswith("0000:00:") and (model or 0) >> 8 not in INTEL_CARDS
    # AMD gives the graphics of its processors ids below 0x2000, and before Zen from 0x9600.
    return vendor == "amd" and model is not None and not 0x2000 <= model < 0x9600


def _nvidia_gpu(gpu: Gpu) -> Gpu | None:
    """Return the card with its nodes and MIG instances, or None if the driver was told to leave it alone."""
    information = files.read_fields(files.at(f"/proc/driver/nvidia/gpus/{gpu.address}/information"), ":")
    if information.get("GPU Excluded") == "Yes":
        return None
    if not (minor := information.get("Device Minor")):
        return gpu
    mig = files.at(f"/proc/driver/nvidia/capabilities/gpu{minor}/mig")
    return replace(
        gpu,
        nodes=(device_node(f"/dev/nvidia{minor}"), device_node("/dev/nvidiactl")),
        mig_instances=len(list(mig.glob("gi*/ci*"))) if files.exists(mig) else None,
    )


def device_node(path: str) -> DeviceNode:
    # Opening a node can wake a sleeping GPU or hang on a dead one. os.access hides the errno, and only
    # that tells a cgroup's refusal from a file's mode.
    node = files.at(path)
    if not files.exists(node):
        return DeviceNode(path, "absent")
    if ctypes.CDLL(None, use_errno=True).access(bytes(node), os.R_OK | os.W_OK) == 0:
        return DeviceNode(path, "open")
    if ctypes.get_errno() == errno.EPERM:
        return DeviceNode(path, "withheld")
    try:
        return DeviceNode(path, "denied", node.group())  # type: ignore[misc, unused-ignore]
    except KeyError:
        return DeviceNode(path, "denied", str(node.stat().st_gid))
