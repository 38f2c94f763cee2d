"""Finds the drivers in the places where Khronos's loader looks, in its order."""

import contextlib
import ctypes
import itertools
import os
import sys
from collections.abc import Iterator
from ctypes import byref

assert sys.platform == "win32"

import winreg

from msgspec.structs import replace

from ...host.files import text_of
from ...host.icd_files import named_drivers
from ...report import Driver, Loader
from ...report.host import ADAPTER_VALUE, CLASSES_KEY, COMPATIBILITY_PACK, NEEDS_RESTART, VENDORS_KEY
from . import api, devices
from .facts import is_administrator

PACKAGE_FAMILY = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe"
MOST_PACKAGES = 64
DWORD_SIZE = 4


def as_registry_loader(loader: Loader) -> Loader:
    """Return the loader with the key that it reads. For an administrator it honours no variable."""
    return replace(loader, folder=VENDORS_KEY, variables=() if is_administrator() else loader.variables)


def registered_drivers(loader: Loader) -> list[Driver]:
    """Return each registered library once. The loader passes over one that it has already loaded."""
    found = [*_of_adapters(), *_of_compatibility_pack(), *_of_vendors_key()]
    distinct: dict[str, Driver] = {}
    for driver in sorted(found, key=lambda each: each.state != "loaded"):
        path = os.path.normcase(driver.entry)
        if path not in distinct:
            distinct[path] = driver
        elif driver.state == "loaded" and driver.source not in distinct[path].sources:
            distinct[path] = replace(
                distinct[path], other_sources=(*distinct[path].other_sources, driver.source)
            )
    if "OCL_ICD_FILENAMES" in loader.variables:
        return [*named_drivers(), *distinct.values()]
    unread = (each for each in named_drivers() if os.path.normcase(each.entry) not in distinct)
    return [*distinct.values(), *(replace(each, state="unread") for each in unread)]


def _open(key: str) -> winreg.HKEYType:
    return winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key.partition("\\")[2])


def _of_adapters() -> Iterator[Driver]:
    """Yield the driver that each display adapter names, or else the first of its software components."""
    for adapter in devices.display_adapters():
        nodes = itertools.chain([adapter], adapter.components()) if adapter.problem() != NEEDS_RESTART else ()
        drivers = (_of_device(node) for node in nodes if node.problem() != NEEDS_RESTART)
        yield from itertools.islice(filter(None, drivers), 1)


def _of_device(node: devices.Node) -> Driver | None:
    source = rf"{CLASSES_KEY}\{node.text(devices.DRIVER_KEY)}"
    with contextlib.suppress(OSError), _open(source) as key:
        value, kind = winreg.QueryValueEx(key, ADAPTER_VALUE)
        if value and kind in {winreg.REG_SZ, winreg.REG_MULTI_SZ}:
            return Driver(source, text_of(value if kind == winreg.REG_SZ else value[0]))
    return None


def _of_compatibility_pack() -> Iterator[Driver]:
    """Yield OpenCLOn12, which Microsoft installs as an app."""
    names, count = (api.TEXT * MOST_PACKAGES)(), api.DWORD(MOST_PACKAGES)
    text, length = ctypes.create_unicode_buffer(api.LONGEST_PATH), api.DWORD(api.LONGEST_PATH)
    folder, size = ctypes.create_unicode_buffer(api.LONGEST_PATH), api.DWORD(api.LONGEST_PATH)
    # Wine has no apps, nor these functions.
    with contextlib.suppress(AttributeError):
        failure = api.call(
            "GetPackagesByPackageFamily", PACKAGE_FAMILY, byref(count), names, byref(length), text
        )
        if (
            not failure
            and count.value
            and not api.call("GetPackagePathByFullName", names[0], byref(size), folder)
        ):
            processor = "arm64" if "ARM64" in sys.version else "x64"
            yield Driver(COMPATIBILITY_PACK, rf"{text_of(folder.value)}\{processor}\OpenCLOn12.dll")


def _of_vendors_key() -> Iterator[Driver]:
    """Yield the key's values. Each is named after a library, and is the DWORD 0 unless that is disabled."""
    has_stopped = False
    # The end of the values is an OSError too.
    with contextlib.suppress(OSError), _open(VENDORS_KEY) as key:
        for name, value, kind in (winreg.EnumValue(key, index) for index in itertools.count()):
            driver = Driver(VENDORS_KEY, text_of(name))
            if kind == winreg.REG_DWORD:
                yield replace(driver, state="disabled" if value else "unread" if has_stopped else "loaded")
                continue
            # The loader has room for a DWORD, and takes the error about a larger value for the end.
            stops = isinstance(value, int) or len(value or "") + (not isinstance(value, bytes)) > DWORD_SIZE
            if name or stops:
                yield replace(driver, state="malformed")
            has_stopped |= stops
