"""Loading drivers, and listing their platforms and devices."""

import contextlib
import ctypes
import threading
from collections.abc import Callable
from ctypes import c_size_t, c_uint32, c_void_p
from functools import cache

from msgspec.structs import replace

from ...host.files import text_of
from ...protocol import DeviceCount, ExamineLibrary, ListDevices, LoadDrivers, LoadedPlatforms
from ...report import Loader
from ...report.host import DriverState
from ...systems import system
from ..channel import step
from ..failures import Refused
from . import opencl

DEVICE_TYPE_DEFAULT, DEVICE_TYPE_CUSTOM, DEVICE_TYPE_ALL = 1, 16, 0xFFFFFFFF
LOADER_VERSION, LOADER_NAME = 2, 3
PLATFORM_LIST = "clIcdGetPlatformIDsKHR"

_handles: dict[int | None, list[int]] = {}
_listing: dict[int | None, threading.Lock] = {}


def platforms() -> list[int]:
    return _once(None, lambda: opencl.read_list("clGetPlatformIDs", opencl.function("clGetPlatformIDs")))


def devices(platform: int) -> list[int]:
    return _once(platform, lambda: _all_devices(platform))


def _once(platform: int | None, list_handles: Callable[[], list[int]]) -> list[int]:
    """List handles once.

    The first call starts a driver up, which not every driver survives from two threads.
    """
    if platform not in _handles:
        step("clGetPlatformIDs" if platform is None else "clGetDeviceIDs")
        with _listing.setdefault(platform, threading.Lock()):
            if platform not in _handles:
                _handles[platform] = list_handles()
    return _handles[platform]


def _all_devices(platform: int) -> list[int]:
    listed = _devices_of_type(platform, DEVICE_TYPE_ALL)
    # By the specification "all" leaves out custom devices. They come last, so the others keep their numbers.
    with contextlib.suppress(Refused):
        listed += [each for each in _devices_of_type(platform, DEVICE_TYPE_CUSTOM) if each not in listed]
    return listed


def _devices_of_type(platform: int, kind: int) -> list[int]:
    return opencl.read_list("clGetDeviceIDs", opencl.function("clGetDeviceIDs"), platforms()[platform], kind)


@cache
def find_loader() -> Loader:
    loader = system.describe_loader(opencl.loader_path())
    return replace(
        loader, bundled=opencl.is_bundled, problem=opencl.problem, preloaded=opencl.preloaded_path()
    )


def load_drivers(task: LoadDrivers) -> LoadedPlatforms:
    handles = platforms()
    for platform in range(len(handles)) if task.list_devices else ():
        with contextlib.suppress(Refused):
            devices(platform)
        _flush_output()
    provided = {library: _loaded_platforms(library) for library in task.libraries}
    loader = replace(find_loader(), name=_loader_info(LOADER_NAME), version=_loader_info(LOADER_VERSION))
    return LoadedPlatforms(
        loader, [[name for name in provided if handle in provided[name]] for handle in handles]
    )


def list_devices(task: ListDevices) -> DeviceCount:
    handles = devices(task.platform)
    default = None
    with contextlib.suppress(Refused, ValueError, IndexError):
        default = handles.index(_devices_of_type(task.platform, DEVICE_TYPE_DEFAULT)[0])
    return DeviceCount(len(handles), default)


def examine_library(task: ExamineLibrary) -> tuple[DriverState, str]:
    """Take the steps that a loader takes, and say at which it would have dropped the library."""
    step(system.library_opener)
    if isinstance(library := system.open_driver(task.library), tuple):
        return library
    list_platforms = _platform_lister(library)
    if list_platforms is None:
        return "not-a-driver", f"it has no {PLATFORM_LIST}"
    try:
        return ("passed-over" if opencl.read_list(PLATFORM_LIST, list_platforms) else "no-platform"), ""
    finally:
        _flush_output()


def _flush_output() -> None:
    """Pass on what a driver has printed, which the C library holds back when it goes to a pipe."""
    system.c_library().fflush(None)


def _platform_lister(library: ctypes.CDLL) -> Callable[..., int] | None:
    return opencl.extension_function(library, PLATFORM_LIST, c_uint32, c_void_p, c_void_p)


def _loaded_platforms(name: str) -> list[int]:
    """Return the platforms of a library that the loader has loaded.

    Loaders do not say whose a platform is.
    """
    library = system.loaded_library(name)
    list_platforms = library and _platform_lister(library)
    try:
        return opencl.read_list(PLATFORM_LIST, list_platforms) if list_platforms else []
    except Refused:
        return []


def _loader_info(query: int) -> str | None:
    get = opencl.extension_function(
        opencl.loader, "clGetICDLoaderInfoOCLICD", c_uint32, c_size_t, c_void_p, c_void_p
    )
    try:
        return (
            text_of(opencl.read_info("clGetICDLoaderInfoOCLICD", get, query).rstrip(b"\0")) if get else None
        )
    except Refused:
        return None
