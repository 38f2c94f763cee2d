"""A Windows machine under Wine, with the interface of `Machine`. tools/legs/windows.sh prepares it."""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .. import icd
from ..machine import PATIENCE, VENDOR_IDS, Machine

WORK = Path(os.environ.get("TEST_WINDOWS", ""))
INTEL = WORK / "intel/Library/bin"
VENDORS = r"HKEY_LOCAL_MACHINE\SOFTWARE\Khronos\OpenCL\Vendors"
DEVICES = r"HKEY_LOCAL_MACHINE\SOFTWARE\TestDevices"
CLASSES = r"HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Class"
DISPLAY, COMPONENT = "{4d36e968-e325-11ce-bfc1-08002be10318}", "{5c4c3332-344d-483c-8739-259e934c9cc8}"
SERVICES = {"nvidia": "nvlddmkm", "amd": "amdkmdag", "intel": "igfxn", "aspeed": "ASTKMD"}
# Microsoft's C library, Khronos's loader and the stand-in for the list of devices. No desktop, and no drivers
# of Wine's own, which only cost time.
OVERRIDES = "ucrtbase,opencl,cfgmgr32=n,b;mscoree,mshtml,dxgi,explorer.exe,winedbg.exe,winedevice.exe="
SILENT = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)


def wine_variables(prefix):
    return {"WINEPREFIX": str(prefix), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": OVERRIDES}


@contextlib.contextmanager
def running_wine(folder):
    """Yield a running copy of the prepared Wine prefix, so that each test process has its own registry."""
    prefix = folder / "prefix"
    shutil.copytree(WORK / "prefix", prefix, symlinks=True, copy_function=_link_unless_registry)
    stand_in = prefix / "drive_c/windows/system32/cfgmgr32.dll"
    stand_in.unlink()
    icd.compile_dll(stand_in, icd.SOURCES / "systems/cfgmgr32.c", "-lole32")
    for name, program in {"clinfo-py": "clinfo-py.exe", "python": "python.exe", "reg": None}.items():
        target = WORK / "venv/Scripts" / program if program else name
        (folder / name).write_text(f'#!/bin/sh\nexec wine "{target}" "$@"\n')
        (folder / name).chmod(0o755)
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "LANG": "C.UTF-8"} | wine_variables(
        prefix
    )
    subprocess.run(["wineserver", "--persistent"], env=environment, check=True, **SILENT)
    try:
        # Wine's services start now, or they would hold the first test's pipes.
        subprocess.run(["wine", "hostname"], env=environment, check=True, timeout=PATIENCE, **SILENT)
        yield prefix
    finally:
        subprocess.run(["wineserver", "--kill"], env=environment)


def _link_unless_registry(source, copy):
    (shutil.copy if source.endswith(".reg") else os.symlink)(source, copy)


def _registry_value(name, value):
    def quoted(text):
        return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'

    if isinstance(value, list):
        data = "\0".join([*value, "", ""]).encode("utf-16-le")
        return f"{quoted(name)}=hex(7):{data.hex(',')}"
    return f"{quoted(name)}={f'dword:{value:08x}' if isinstance(value, int) else quoted(value)}"


class WineMachine(Machine):
    """`registry` holds its keys, and `system_files` what is in System32. Both are applied before each run."""

    CRASH, ABORT = "STATUS_ACCESS_VIOLATION (0xC0000005)", "abort()"
    OVERFLOW, TRAP = "STATUS_STACK_OVERFLOW", "STATUS_ILLEGAL_INSTRUCTION"
    # What the registry was last set to.
    _applied = None

    def __init__(self, folder, test_driver, cache, prefix):
        super().__init__(folder, test_driver, cache)
        self._prefix, self.command = prefix, str(prefix.parent / "clinfo-py")
        self.registry = {VENDORS: {}}
        self.system_files = {"opencl.dll": INTEL / "OpenCL.dll", "nvml.dll": None, "nvml.dll.settings": None}
        # Under another TMPDIR, Wine would not find its running server.
        for name in ("OCL_ICD_VENDORS", "LD_LIBRARY_PATH", "CLINFO_PY_ROOT", "TMPDIR"):
            del self.env[name]
        self.env["WINETEMP"] = self.env["WINETMP"] = self.path(self.temporary)
        self.env |= wine_variables(prefix) | {"PATH": f"{prefix.parent}:{os.environ['PATH']}"}

    def subject(self, name):
        return f"lib{name}.dll"

    def path(self, path):
        return f"Z:{path}".replace("/", "\\")

    def register(self, name, entry, value=0):
        entry = str(entry).removesuffix("\n")
        self.registry[VENDORS][self.path(entry) if entry.startswith("/") else entry] = value

    def add_runtime(self, name="any"):
        if name not in {"any", "intel"}:
            pytest.skip(f"{name} is for Linux")
        self.register(name, INTEL / "intelocl64.dll")
        self.env["WINEPATH"] = self.path(INTEL)

    def add_embedded_runtime(self):
        self.env["PYTHONUSERBASE"] = self.path(WORK / "intel")

    def backend(self, name):
        return (
            self.path(WORK / "opencl.dll") if name in {"any", "pocl"} else pytest.skip(f"{name} is for Linux")
        )

    def add_nvml(self, *gpus, fault=None):
        # Unless it is told otherwise, a card is in TCC mode, where it only computes.
        folder = icd.install_nvml(self.folder, [{"driver_model": 1, **gpu} for gpu in gpus], fault)
        library = folder / "libnvidia-ml.so.1"
        self.system_files |= {"nvml.dll": library, "nvml.dll.settings": f"{library}.settings"}

    def add_device(self, instance, class_id=None, library=None, **values):
        """Add a device, whose key names `library`. Return its number. systems/cfgmgr32.c reads the values."""
        number = 1 + sum(key.startswith(DEVICES) for key in self.registry)
        values = {name.lstrip("_"): value for name, value in values.items() if value is not None}
        if class_id:
            values["10"] = f"{class_id}\\{number:04}"
            self.registry[f"{CLASSES}\\{values['10']}"] = {"OpenCLDriverName": library} if library else {}
        self.registry[f"{DEVICES}\\{number}"] = {"instance": instance, **values}
        return number

    def add_gpu(self, vendor, bus, *, kernel_driver="usual", library=None, model=0x7777, **values):
        """Put a card on the bus, and return its number. Without a kernel driver it is no display adapter."""
        if "has_node" in values:
            pytest.skip("device nodes are Linux's")
        return self.add_device(
            f"PCI\\VEN_{VENDOR_IDS[vendor]:04X}&DEV_{model:04X}&REV_A1\\4&1B2C3D&0&{bus:04X}",
            kernel_driver and DISPLAY,
            self.path(library) if isinstance(library, Path) else library,
            _1=f"{vendor} card",
            _3=[f"PCI\\VEN_{VENDOR_IDS[vendor]:04X}", "PCI\\CC_0300"],
            _5=SERVICES[vendor] if kernel_driver == "usual" else kernel_driver,
            _22=bus,
            _29=0,
            **values,
        )

    def write(self, path, text=""):
        pytest.skip(f"{path} is Linux's")

    def execute(self, *command, stdin=b"", unprivileged=False):
        if unprivileged:
            pytest.skip("Wine has only an administrator")
        self._apply()
        return super().execute(*command, stdin=stdin)

    def start(self, *arguments, **streams):
        self._apply()
        return super().start(*arguments, **streams)

    def _apply(self):
        wiped = (VENDORS, DEVICES, f"{CLASSES}\\{DISPLAY}", f"{CLASSES}\\{COMPONENT}")
        lines = ["Windows Registry Editor Version 5.00", *(f"[-{key}]" for key in wiped)]
        for key, values in self.registry.items():
            lines += [f"[{key}]", *(_registry_value(*each) for each in values.items())]
        for name, source in self.system_files.items():
            (file := self._prefix / "drive_c/windows/system32" / name).unlink(missing_ok=True)
            if source:
                file.symlink_to(source)
        if WineMachine._applied != lines:
            (script := self._prefix / "state.reg").write_text("\r\n".join([*lines, ""]), encoding="utf-16")
            subprocess.run(["wine", "reg", "import", script], env=self.env, check=True, **SILENT)
            WineMachine._applied = lines
