"""Calls the OpenCL loader through ctypes.

Everything up to a built program goes this way and not through pyopencl, for three reasons. These calls
release the interpreter's lock, so one slow driver does not hold up the others. They accept any bytes as an
answer. And listing devices then needs neither pyopencl nor numpy, whose import takes longer than the listing.
"""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from functools import cache
from typing import Any

from ...host.files import text_of
from ...properties.decode import MalformedReply
from ...systems import system
from ..channel import step
from ..failures import Refused

LONGEST_REPLY = 1 << 20
MOST_OBJECTS = 4096
DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND = -1, -1001
PROGRAM_BINARY_SIZES, PROGRAM_BINARIES = 0x1165, 0x1166

_INFO = (c_uint32, c_size_t, c_void_p, c_void_p)
_LIST = (c_uint32, c_void_p, c_void_p)
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "clGetPlatformIDs": (c_int32, *_LIST),
    "clGetDeviceIDs": (c_int32, c_void_p, c_uint64, *_LIST),
    "clGetPlatformInfo": (c_int32, c_void_p, *_INFO),
    "clGetDeviceInfo": (c_int32, c_void_p, *_INFO),
    "clGetProgramBuildInfo": (c_int32, c_void_p, c_void_p, *_INFO),
    "clGetSupportedImageFormats": (c_int32, c_void_p, c_uint64, c_uint32, *_LIST),
    "clCreateContext": (c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_void_p, c_void_p),
    "clCreateCommandQueue": (c_void_p, c_void_p, c_void_p, c_uint64, c_void_p),
    "clCreateProgramWithSource": (c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_void_p),
    "clBuildProgram": (c_int32, c_void_p, c_uint32, c_void_p, c_char_p, c_void_p, c_void_p),
    "clCreateProgramWithBinary": (c_void_p, c_void_p, c_uint32, *[c_void_p] * 5),
    "clCreateProgramWithIL": (c_void_p, c_void_p, c_char_p, c_size_t, c_void_p),
    "clGetExtensionFunctionAddressForPlatform": (c_void_p, c_void_p, c_char_p),
    "clGetProgramInfo": (c_int32, c_void_p, *_INFO),
    "clCreateKernel": (c_void_p, c_void_p, c_char_p, c_void_p),
    "clCreateKernelsInProgram": (c_int32, c_void_p, *_LIST),
    "clGetKernelInfo": (c_int32, c_void_p, *_INFO),
    "clGetKernelWorkGroupInfo": (c_int32, c_void_p, c_void_p, *_INFO),
    "clReleaseKernel": (c_int32, c_void_p),
    "clReleaseProgram": (c_int32, c_void_p),
    "clCreateImage2D": (c_void_p, c_void_p, c_uint64, c_void_p, *[c_size_t] * 3, c_void_p, c_void_p),
    "clEnqueueFillBuffer": (c_int32, c_void_p, c_void_p, c_char_p, *[c_size_t] * 3, *_LIST),
    "clEnqueueCopyBuffer": (c_int32, c_void_p, c_void_p, c_void_p, *[c_size_t] * 3, *_LIST),
    "clEnqueueNDRangeKernel": (c_int32, c_void_p, c_void_p, c_uint32, c_void_p, c_void_p, c_void_p, *_LIST),
    "clReleaseCommandQueue": (c_int32, c_void_p),
    "clReleaseContext": (c_int32, c_void_p),
    "clCreateFromGLBuffer": (c_void_p, c_void_p, c_uint64, c_uint32, c_void_p),
    "clEnqueueAcquireGLObjects": (c_int32, c_void_p, c_uint32, c_void_p, *_LIST),
    "clEnqueueReleaseGLObjects": (c_int32, c_void_p, c_uint32, c_void_p, *_LIST),
}

loader: ctypes.CDLL
is_bundled = False
problem: str | None = None
# The functions that a preloaded library answers, as it does for every application.
_preloaded: set[str] = set()


def open_loader(choice: str) -> None:
    """Open the loader "system", "bundled" or at a path. That does not yet load its drivers."""
    global loader, is_bundled, problem
    process = system.c_library()
    _preloaded.update(name for name in SIGNATURES if hasattr(process, name))
    if choice != "bundled":
        try:
            # Global, so that pyopencl, imported later, calls this loader and not the one that it carries.
            loader = ctypes.CDLL(system.loader_name if choice == "system" else choice, ctypes.RTLD_GLOBAL)
            if system.prepare_loader(loader):
                return
        except OSError as error:
            if choice != "system":
                raise
            problem = None if system.is_loader_absent(error) else text_of(system.loader_problem(error))
    from ..pyopencl_adapter import extension_path

    loader, is_bundled = system.loader_of(extension_path()), True
    if not system.prepare_loader(loader):
        raise OSError(f"{loader_path()} cannot be kept to chosen drivers")


@cache
def share_loader_with_pyopencl() -> None:
    from ..pyopencl_adapter import extension_path

    system.share_loader(loader, extension_path())


def loader_path() -> str:
    return system.library_of(loader.clGetPlatformIDs)


def preloaded_path() -> str | None:
    """Return the path of the preloaded library that lists the platforms, unless that is the loader itself."""
    if "clGetPlatformIDs" not in _preloaded:
        return None
    path = system.library_of(system.c_library().clGetPlatformIDs)
    return None if path == loader_path() else text_of(path)


def function(name: str) -> Callable[..., Any]:
    """Return an OpenCL function of SIGNATURES."""
    return ctypes.CFUNCTYPE(*SIGNATURES[name])((name, system.c_library() if name in _preloaded else loader))


def extension_function(library: ctypes.CDLL, name: str, *parameters: Any) -> Callable[..., int] | None:
    if not hasattr(library, "clGetExtensionFunctionAddress"):
        return None
    address = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("clGetExtensionFunctionAddress", library))(name.encode())
    return ctypes.CFUNCTYPE(c_int32, *parameters)(address) if address else None


def check(name: str, code: int, detail: str = "") -> None:
    if code:
        raise Refused(name, code, detail)


def call(name: str, *arguments: object) -> None:
    """Announce and call a function that returns a status code."""
    step(name)
    check(name, function(name)(*arguments))


def create(name: str, *arguments: object, detail: str = "") -> int:
    """Announce and call a function that returns a new object, and return its handle."""
    step(name, detail)
    code = c_int32()
    handle: int | None = function(name)(*arguments, byref(code))
    # No object and no error code is still a failure.
    check(name, code.value or (0 if handle else -5), detail)
    return handle or 0


def read_info(
    name: str,
    get: Callable[..., int],
    *arguments: object,
    detail: str = "",
    size: int = 0,
    longest: int = LONGEST_REPLY,
) -> bytes:
    """Announce and make a query, and return its reply. Without `size`, the driver is asked for that first."""
    step(name, detail)
    if not size:
        announced = c_size_t()
        check(name, get(*arguments, 0, None, byref(announced)), detail)
        size = announced.value
    if size > longest:
        raise MalformedReply(f"a reply of {size} bytes")
    # The spare bytes catch a driver that writes more than it announced.
    reply = ctypes.create_string_buffer(size + 64)
    if size:
        check(name, get(*arguments, size, reply, None), detail)
    return reply.raw[:size]


def read_list(name: str, get: Callable[..., int], *arguments: object, item: Any = c_void_p) -> list[Any]:
    """Announce and make a call that lists objects, and return them."""
    step(name)
    count = c_uint32()
    code = get(*arguments, 0, None, byref(count))
    if code in {DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND} or (not code and not count.value):
        return []
    check(name, code)
    items = (item * min(count.value, MOST_OBJECTS))()
    check(name, get(*arguments, len(items), items, None))
    return [each for each in items if each]
