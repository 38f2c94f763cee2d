"""The devices that are present, as the Configuration Manager lists them.

The registry is no such list: it keeps the keys of every card that was ever installed.
"""

import ctypes
import re
import sys
from collections.abc import Iterator
from ctypes import byref
from typing import NamedTuple

assert sys.platform == "win32"

from ...host.gpus import AMD_SERVER_DISPLAY_CHIPS, VENDORS, is_integrated
from ...report import Gpu
from ...report.host import NEEDS_RESTART
from . import api

DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
COMPONENT_CLASS = "{5c4c3332-344d-483c-8739-259e934c9cc8}"
BY_ENUMERATOR, PRESENT, BY_CLASS = 0x1, 0x100, 0x200
DESCRIPTION, COMPATIBLE_IDS, SERVICE, DRIVER_KEY, BUS_NUMBER, ADDRESS = 0x1, 0x3, 0x5, 0xA, 0x16, 0x1D
RUNS_OLD_DRIVER, HAS_PROBLEM = 0x100, 0x400
# Microsoft's stand-in for a card whose own driver is not installed.
BASIC_SERVICE = "basicdisplay"
LONGEST_PROPERTY = 1 << 13


class Node(NamedTuple):
    """A device in Windows's tree of them."""

    handle: int

    def raw(self, which: int) -> bytes:
        data, size = ctypes.create_string_buffer(LONGEST_PROPERTY), api.DWORD(LONGEST_PROPERTY)
        failure = api.call(
            "CM_Get_DevNode_Registry_PropertyW", self.handle, which, None, data, byref(size), 0
        )
        return b"" if failure else data.raw[: size.value]

    def text(self, which: int) -> str:
        return self.raw(which).decode("utf-16-le", "replace").rstrip("\0")

    def problem(self) -> int | None:
        """Return the code that Device Manager shows for it, if there is one."""
        status, code = api.DWORD(), api.DWORD()
        api.call("CM_Get_DevNode_Status", byref(status), byref(code), self.handle, 0)
        if status.value & RUNS_OLD_DRIVER:
            return NEEDS_RESTART
        return code.value if status.value & HAS_PROBLEM else None

    def components(self) -> Iterator["Node"]:
        """Yield the software components among its children."""
        child = api.DWORD()
        is_last = api.call("CM_Get_Child", byref(child), self.handle, 0)
        while not is_last and child.value:
            if Node(child.value).text(DRIVER_KEY).lower().startswith(COMPONENT_CLASS):
                yield Node(child.value)
            is_last = api.call("CM_Get_Sibling", byref(child), child.value, 0)


def _present(name: str, flags: int) -> Iterator[tuple[str, Node]]:
    """Yield the instance id and the node of each device of a class or an enumerator."""
    size, handle = api.DWORD(), api.DWORD()
    api.call("CM_Get_Device_ID_List_SizeW", byref(size), name, flags | PRESENT)
    # With room for devices that arrive in between.
    ids = ctypes.create_unicode_buffer(size.value + LONGEST_PROPERTY)
    api.call("CM_Get_Device_ID_ListW", name, ids, len(ids), flags | PRESENT)
    for instance in filter(None, ctypes.wstring_at(ids, len(ids)).split("\0")):
        if not api.call("CM_Locate_DevNodeW", byref(handle), instance, 0):
            yield instance, Node(handle.value)


def display_adapters() -> list[Node]:
    return [node for _, node in _present(DISPLAY_CLASS, BY_CLASS)]


def find_gpus() -> tuple[Gpu, ...]:
    """Return the GPUs on the PCI bus. One that has no driver yet is in no class, and so is no adapter."""
    return tuple(filter(None, (_gpu(*device) for device in _present("PCI", BY_ENUMERATOR))))


def _gpu(instance: str, node: Node) -> Gpu | None:
    ids = re.search(r"VEN_([0-9A-F]{4})&DEV_([0-9A-F]{4})", instance.upper())
    vendor, model = (VENDORS.get(int(ids[1], 16)), int(ids[2], 16)) if ids else (None, 0)
    if not vendor or "CC_03" not in node.text(COMPATIBLE_IDS).upper():
        return None
    bus, place = (int.from_bytes(node.raw(which), "little") for which in (BUS_NUMBER, ADDRESS))
    slot, function = divmod(place, 1 << 16)
    # A further function is a second display output, or a share of the card for a virtual machine.
    if function or (vendor == "amd" and model in AMD_SERVER_DISPLAY_CHIPS):
        return None
    address, service = f"{bus >> 8:04x}:{bus & 0xFF:02x}:{slot:02x}.0", node.text(SERVICE)
    return Gpu(
        vendor,
        address,
        service if service.lower() not in {"", BASIC_SERVICE} else None,
        integrated=is_integrated(vendor, address, model),
        model=model,
        name=node.text(DESCRIPTION) or None,
        instance=instance,
        problem=node.problem(),
    )
