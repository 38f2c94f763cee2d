"""Makes a loader load only the drivers that a worker is meant to try.

No variable can hide a driver that is in the registry, and for an administrator none can add one. So the
worker changes its own copy of the loader's import table in memory. The loader then reads the chosen drivers
as the values of its Vendors key, and fails to open any other. It still orders and examines them itself.
"""

import ctypes
import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p
from typing import Any

assert sys.platform == "win32"

from . import api, libraries
from .api import DWORD, HANDLE

VARIABLE = "CLINFO_PY_WORKER_DRIVERS"
# What a loader opens that is no driver.
SYSTEM_LIBRARY = re.compile(
    r"(api|ext)-ms-.*|(advapi32|cfgmgr32|combase|dxgi|gdi32|kernel32|ole32)(\.dll)?", re.IGNORECASE
)
READ_WRITE = 4
REG_DWORD, NOT_FOUND, NO_MORE_ITEMS = 4, 2, 259

# A callback's code is freed with its object.
_callbacks: list[Any] = []


def environment_for(drivers: Sequence[str]) -> dict[str, str]:
    """Return the variable that tells a worker to load only these drivers."""
    return {VARIABLE: json.dumps(drivers)}


def restrict_as_asked(loader: ctypes.CDLL) -> bool:
    """Apply this worker's variable, if it is set. Return False if the loader does not allow that."""
    return VARIABLE not in os.environ or _restrict(loader, json.loads(os.environ[VARIABLE]))


def keep_from_loading(loader: ctypes.CDLL) -> None:
    """Leave a second loader only the passing on of calls, or it would load every driver at its first use."""
    _restrict(loader, [])


def _restrict(loader: ctypes.CDLL, drivers: Sequence[str]) -> bool:
    # The key names each driver by its number, since a path need not fit the loader's code page.
    paths = {str(index): path for index, path in enumerate(drivers)} | {
        path.lower(): path for path in drivers
    }

    def load(raw: bytes, *flags: object) -> int | None:
        name = raw.decode("mbcs", "replace")
        path = name if SYSTEM_LIBRARY.fullmatch(name) else paths.get(name.lower())
        return libraries.load(path) if path else None

    def open_key(parent: int, name: bytes, options: int, access: int, key: int) -> int:
        # Any key that exists can stand in for Vendors. The only other that a loader opens is that of layers.
        is_vendors = name.lower().endswith(b"vendors")
        return (
            api.call("RegOpenKeyExA", parent, b"SOFTWARE", options, access, key) if is_vendors else NOT_FOUND
        )

    def read_value(
        key: int, index: int, name: int, length: Any, _: int, kind: Any, value: Any, *rest: int
    ) -> int:
        if index >= len(drivers):
            return NO_MORE_ITEMS
        number = str(index).encode()
        ctypes.memmove(name, number, len(number) + 1)
        length[0], kind[0], value[0] = len(number), REG_DWORD, 0
        return 0

    number = POINTER(DWORD)
    replacements: dict[bytes, tuple[Callable[..., object], tuple[Any, ...]]] = {
        b"LoadLibraryA": (load, (HANDLE, c_char_p)),
        b"LoadLibraryExA": (load, (HANDLE, c_char_p, HANDLE, DWORD)),
        b"RegOpenKeyExA": (open_key, (DWORD, HANDLE, c_char_p, DWORD, DWORD, HANDLE)),
        b"RegEnumValueA": (
            read_value,
            (DWORD, HANDLE, DWORD, HANDLE, number, HANDLE, number, number, HANDLE),
        ),
    }
    image = libraries.parsed(libraries.path_of(loader._handle))
    found = [each for dll in libraries.imports(image) for each in dll.imports if each.name in replacements]
    if not {each.name for each in found} > {b"RegOpenKeyExA", b"RegEnumValueA"}:
        return False
    for each in found:
        function, signature = replacements[each.name]
        _callbacks.append(ctypes.WINFUNCTYPE(*signature)(function))
        _write_pointer(loader._handle + each.address - image.OPTIONAL_HEADER.ImageBase, _callbacks[-1])
    return True


def _write_pointer(address: int, function: Any) -> None:
    slot, protection = HANDLE.from_address(address), DWORD()
    api.checked("VirtualProtect", address, ctypes.sizeof(slot), READ_WRITE, ctypes.byref(protection))
    slot.value = ctypes.cast(function, HANDLE).value
    api.checked("VirtualProtect", address, ctypes.sizeof(slot), protection.value, ctypes.byref(protection))
