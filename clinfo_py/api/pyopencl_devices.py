"""Leads from a Device to pyopencl's object for it. This alone loads drivers in the caller's process."""

import contextlib
from typing import TYPE_CHECKING, Any

from ..errors import UsageError
from ..properties.decode import MalformedReply, decode
from ..properties.derived import SUMMARY
from ..properties.query import Query
from ..properties.records import device_facts, platform_name
from ..properties.table import DEVICE_QUERIES, PLATFORM_QUERIES
from ..report import Device, Platform, Properties
from ..rules.counterparts import counterparts

if TYPE_CHECKING:
    import pyopencl

# Room for any reply that identifies a device, the list of extensions being the longest.
REPLY_SIZE = 1 << 16


def to_pyopencl(device: Device) -> "pyopencl.Device":
    """Return pyopencl's object for the same hardware under the same driver, or raise UsageError.

    It imports pyopencl, and so loads the drivers into this process.
    """
    import pyopencl

    if not isinstance(device, Device):
        raise UsageError(
            f"to_pyopencl takes one Device, such as report.devices[0], not a {type(device).__name__}."
        )
    platforms: list[Platform] = []
    objects: dict[str, pyopencl.Device] = {}
    # pyopencl raises an error where there is no platform, or where a platform has no device.
    with contextlib.suppress(pyopencl.Error):
        # A driver that is registered twice gives equal objects.
        for index, platform in enumerate(dict.fromkeys(pyopencl.get_platforms())):
            properties = _ask("clGetPlatformInfo", platform.int_ptr, PLATFORM_QUERIES, {})
            if platform_name(properties) == device.platform:
                with contextlib.suppress(pyopencl.Error):
                    own = {f"{index}:{place}": each for place, each in enumerate(platform.get_devices())}
                    records = tuple(_record(id, each.int_ptr, properties) for id, each in own.items())
                    platforms.append(Platform(index, device.platform, devices=records))
                    objects |= own
    found = counterparts(device, platforms)
    if not found:
        cause = (
            "It is the embedded runtime."
            if device.embedded
            else "Run `clinfo-py doctor`, which compares the loaders."
        )
        raise UsageError(f"pyopencl does not offer {device.id} {device.name} of {device.platform}. {cause}")
    if len(found) > 1 and not (device.uuid or device.pci_address or device.is_cpu):
        raise UsageError(
            f"{len(found)} drivers offer pyopencl a {device.name} of {device.platform}, and nothing tells "
            f"which is {device.id}. Unregister all but one."
        )
    return objects[found[0].id]


def _record(id: str, handle: int, platform: Properties) -> Device:
    return Device(id, 0, **device_facts(_ask("clGetDeviceInfo", handle, DEVICE_QUERIES, platform), {}))


def _ask(call: str, handle: int, queries: tuple[Query, ...], inherited: Properties) -> Properties:
    """Return the main properties of a platform or a device. pyopencl itself cannot ask for a UUID."""
    from ctypes import byref, c_size_t, create_string_buffer

    from ..worker.drivers import opencl

    opencl.open_loader("bundled")
    get, reply, size = opencl.function(call), create_string_buffer(REPLY_SIZE), c_size_t()
    known: dict[str, Any] = dict(inherited)
    for query in queries:
        if (
            query.name in SUMMARY
            and query.applies(known)
            and not get(handle, query.id, 0, None, byref(size))
            and size.value <= REPLY_SIZE
            and not get(handle, query.id, size.value, reply, None)
        ):
            with contextlib.suppress(MalformedReply):
                known[query.name] = decode(query, reply.raw[: size.value])
    return known
