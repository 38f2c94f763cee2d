"""The host's name, version, user, GPUs, free memory and load."""

import ctypes
import os
import socket
import sys
from ctypes import byref, c_uint64

assert sys.platform == "win32"

from msgspec.structs import replace

from ...host.facts import common_facts
from ...report import Host
from . import api
from .devices import find_gpus

ADMINISTRATORS, LARGEST_SID = 26, 68
WORKSTATION, FIRST_OF_11 = 1, 22000
TICKS_PER_SECOND = 1e7


class MemoryStatus(ctypes.Structure):
    _fields_ = (
        *(("size", api.DWORD), ("load", api.DWORD), ("total", c_uint64), ("free", c_uint64)),
        *(("commit_limit", c_uint64), ("free_to_commit", c_uint64), ("rest", c_uint64 * 3)),
    )


def describe_host() -> Host:
    # The module platform would start a shell or ask WMI, either of which takes as long as a listing.
    version = sys.getwindowsversion()
    release = (
        "Server"
        if version.product_type != WORKSTATION
        else 11
        if version.build >= FIRST_OF_11
        else version.major
    )
    system = f"Windows {release} build {version.build} {os.environ.get('PROCESSOR_ARCHITECTURE', '')}"
    host = common_facts("windows", superuser=is_administrator(), name=socket.gethostname(), system=system)
    return replace(host, gpus=find_gpus())


def is_administrator() -> bool:
    """Return whether this process runs with an administrator's rights, and not merely as one."""
    group, is_member = ctypes.create_string_buffer(LARGEST_SID), api.BOOL()
    api.checked("CreateWellKnownSid", ADMINISTRATORS, None, group, byref(api.DWORD(LARGEST_SID)))
    api.checked("CheckTokenMembership", None, group, byref(is_member))
    return bool(is_member)


def free_memory() -> int:
    """Return the free bytes that can also be committed. Windows refuses any beyond its limit at once."""
    status = MemoryStatus(size=ctypes.sizeof(MemoryStatus))
    api.checked("GlobalMemoryStatusEx", byref(status))
    return int(min(status.free, status.free_to_commit))


def busy_seconds() -> float:
    """Return the time for which all processors together have not been idle."""
    idle, kernel, user = c_uint64(), c_uint64(), c_uint64()
    api.checked("GetSystemTimes", byref(idle), byref(kernel), byref(user))
    return (kernel.value + user.value - idle.value) / TICKS_PER_SECOND
