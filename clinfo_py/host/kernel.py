"""The slower facts that explain a missing or failing card. They are read only when something is wrong."""

import os
import re
import shutil
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from ..report import Gpu, Host
from ..report.host import Kernel, KernelModule
from . import files, kernel_log
from .gpus import KERNEL_MODULES, is_asleep, pci_folder

MODPROBE_FOLDERS = ("/etc/modprobe.d", "/run/modprobe.d", "/usr/lib/modprobe.d", "/lib/modprobe.d")
SECURE_BOOT = "/sys/firmware/efi/efivars/SecureBoot-*"
BRIDGE_CLASS, FIRST_NVSWITCH = 0x0680, 0x1AF1
MEMORY_RESOURCE = 0x200
VERSION = re.compile(r"\b\d{3,4}\.\d+(\.\d+)?\b")


def with_trouble_facts(host: Host, addresses: Collection[str]) -> Host:
    """Return `host` with the kernel's side of its GPUs, and the state and log lines of the named ones."""
    log = kernel_log.read_log() if addresses else []
    return replace(
        host,
        gpus=tuple(_examined(gpu, log) if gpu.address in addresses else gpu for gpu in host.gpus),
        kernel=_kernel(host),
        unwritable_temporary_folder=_unwritable_temporary_folder(),
    )


def _unwritable_temporary_folder() -> str | None:
    folder = os.environ.get("TMPDIR") or "/tmp"
    is_usable = os.access(folder, os.W_OK | os.X_OK) and shutil.disk_usage(folder).free
    return None if is_usable else files.text_of(folder)


def _examined(gpu: Gpu, log: list[str]) -> Gpu:
    folder = pci_folder(gpu.subject)
    rows = re.findall(r"^(0x[0-9a-f]+) (0x[0-9a-f]+) (0x[0-9a-f]+)$", files.read(folder / "resource"), re.M)
    bars = [
        (int(start, 16), int(end, 16)) for start, end, flags in rows[:6] if int(flags, 16) & MEMORY_RESOURCE
    ]
    return replace(
        gpu,
        is_off_bus=not is_asleep(gpu) and _head(folder / "config", 16) == b"\xff" * 16,
        has_unassigned_bar=any(end and not start for start, end in bars),
        largest_bar=max((end - start + 1 for start, end in bars if end), default=None),
        kernel_log=kernel_log.lines_about(gpu, log),
    )


def _head(path: Path, size: int) -> bytes:
    try:
        with path.open("rb", 0) as file:
            return file.read(size)
    except OSError:
        return b""


def _kernel(host: Host) -> Kernel:
    banner = files.read(files.at("/proc/driver/nvidia/version")).partition("\n")[0]
    libraries = [*(each.library for each in host.drivers), *host.installed_drivers]
    targets = (files.at(each).resolve().name for each in libraries if "/libnvidia-opencl" in each)
    unbound = {gpu.vendor for gpu in host.gpus if gpu.kernel_driver is None}
    modules = (name for vendor in sorted(unbound) for name in KERNEL_MODULES.get(vendor, ()))
    indexes = files.find("/lib/modules/*/modules.dep")
    switches = sum(map(_is_nvswitch, files.find("/sys/bus/pci/devices/*")))
    return Kernel(
        release=files.read(files.at("/proc/sys/kernel/osrelease")),
        installed=tuple(files.text_of(index.parent.name) for index in indexes),
        unloaded_modules=tuple(_module(name, indexes) for name in modules if name not in host.kernel_modules),
        secure_boot=any(_head(path, 5)[4:] == b"\1" for path in files.find(SECURE_BOOT)),
        suspends=files.read_integer(files.at("/sys/power/suspend_stats/success")) or 0,
        nvidia_module_version=_version(files.read(files.at("/sys/module/nvidia/version")), banner),
        nvidia_module_is_open="Open Kernel Module" in banner if banner else None,
        nvidia_library_version=_version(*targets),
        nvswitches=switches,
        # The kernel keeps 15 characters of a process's name.
        fabric_manager_runs=bool(switches)
        and any(files.read(name) == "nv-fabricmanage" for name in files.find("/proc/[0-9]*/comm")),
    )


def _version(*texts: str) -> str | None:
    return next((found[0] for found in map(VERSION.search, texts) if found), None)


def _is_nvswitch(folder: Path) -> bool:
    kind, vendor, model = (files.read_integer(folder / name, 16) for name in ("class", "vendor", "device"))
    # NVIDIA's old chipsets have bridges of the same class.
    return (
        vendor == 0x10DE and (kind or 0) >> 8 == BRIDGE_CLASS and (model or FIRST_NVSWITCH) >= FIRST_NVSWITCH
    )


def _module(name: str, indexes: list[Path]) -> KernelModule:
    # Debian and SUSE add the driver's branch to the file's name.
    entry = re.compile(rf"/{name}(-(current|open|tesla|legacy|\d)[-\w]*)?\.ko[.\w]*:")
    built_for = (files.text_of(index.parent.name) for index in indexes if entry.search(files.read(index)))
    return KernelModule(name, _blocking_setting(name), tuple(built_for))


def _blocking_setting(name: str) -> str | None:
    """Return the setting that keeps a module from loading, with the place where it stands."""
    options = [rf"\S*blacklist=(\S*,)?{name}(,\S*)?"]
    if name != "nvidia":
        options += ["nomodeset", rf"{name}\.modeset=0"]
    for word in files.read(files.at("/proc/cmdline")).split():
        if re.fullmatch("|".join(options), word):
            return f"{word} on the kernel's command line"
    setting = re.compile(
        rf"^(blacklist {name}|install {name} \S*/(false|true)|alias {name} off)[ \t]*$", re.M
    )
    for path in (path for folder in MODPROBE_FOLDERS for path in files.find(f"{folder}/*.conf")):
        if found := setting.search(files.read(path)):
            return f"`{found[1]}` in {files.text_of(files.outside(path))}"
    return None
