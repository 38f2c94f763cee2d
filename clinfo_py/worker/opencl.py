"""The loader, through ctypes.

Everything up to a built program goes this way and not through pyopencl. These calls release the
interpreter's lock, so one slow driver does not hold up the others; they take any bytes for an answer;
and listing devices then needs neither pyopencl nor numpy, which take longer to import than it takes.
"""

import ctypes
import importlib
import sys
import threading
from collections.abc import Callable
from ctypes import byref, c_char_p, c_int32, c_size_t, c_uint32, c_uint64, c_void_p
from types import ModuleType
from typing import Any

from ..host.files import text_of
from ..host.libraries import SYSTEM_LOADER
from ..properties.decode import MalformedReply
from .channel import step
from .failures import Refused

LONGEST_REPLY = 1 << 20
MOST_OBJECTS = 4096
DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND = -1, -1001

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
    "clCreateImage2D": (c_void_p, c_void_p, c_uint64, c_void_p, *[c_size_t] * 3, c_void_p, c_void_p),
    "clReleaseCommandQueue": (c_int32, c_void_p),
    "clReleaseContext": (c_int32, c_void_p),
    "clCreateFromGLBuffer": (c_void_p, c_void_p, c_uint64, c_uint32, c_void_p),
    "clEnqueueAcquireGLObjects": (c_int32, c_void_p, c_uint32, c_void_p, *_LIST),
    "clEnqueueReleaseGLObjects": (c_int32, c_void_p, c_uint32, c_void_p, *_LIST),
}

importing = threading.Lock()
loader: ctypes.CDLL
is_bundled = False
problem: str | None = None


def open_loader(choice: str) -> None:
    """`choice` is "system", "bundled" or a path. Opening a loader does not yet load its drivers."""
    global loader, is_bundled, problem
    if choice != "bundled":
        try:
            # Global, so that pyopencl, imported later, calls this loader and not the one that it carries.
            loader = ctypes.CDLL(SYSTEM_LOADER if choice == "system" else choice, ctypes.RTLD_GLOBAL)
            return
        except OSError as error:
            if choice != "system":
                raise
            is_absent = sys.platform != "linux" or str(error).startswith(f"{SYSTEM_LOADER}: cannot open")
            problem = None if is_absent else text_of(str(error))
    # A lookup in the extension module goes on to the loader that it is linked with.
    loader, is_bundled = ctypes.CDLL(heavy_import("pyopencl._cl").__file__), True


def heavy_import(name: str) -> ModuleType:
    """Import something slow. Two threads doing so at once could see half-made modules."""
    with importing:
        return importlib.import_module(name, __package__)


def loader_path() -> str:
    if sys.platform == "win32":
        return SYSTEM_LOADER
    # The first field of a Dl_info is the file's name.
    information = (c_char_p * 4)()
    ctypes.CDLL(None).dladdr(loader.clGetPlatformIDs, information)
    return (information[0] or b"").decode(errors="surrogateescape")


def function(name: str) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(*SIGNATURES[name])((name, loader))


def extension_function(library: ctypes.CDLL, name: str, *parameters: Any) -> Callable[..., int] | None:
    if not hasattr(library, "clGetExtensionFunctionAddress"):
        return None
    address = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("clGetExtensionFunctionAddress", library))(name.encode())
    return ctypes.CFUNCTYPE(c_int32, *parameters)(address) if address else None


def check(what: str, code: int) -> None:
    if code:
        raise Refused(what, code)


def call(name: str, *arguments: object) -> None:
    step(name)
    check(name, function(name)(*arguments))


def create(name: str, *arguments: object, purpose: str = "") -> int:
    what = f"{name} {purpose}".strip()
    step(what)
    code = c_int32()
    handle: int | None = function(name)(*arguments, byref(code))
    # No object and no error code is still a failure.
    check(what, code.value or (0 if handle else -5))
    return handle or 0


def read_info(what: str, get: Callable[..., int], *arguments: object, size: int = 0) -> bytes:
    step(what)
    if not size:
        announced = c_size_t()
        check(what, get(*arguments, 0, None, byref(announced)))
        size = announced.value
    if size > LONGEST_REPLY:
        raise MalformedReply(f"a reply of {size} bytes")
    # The spare bytes catch a driver that writes more than it announced.
    reply = ctypes.create_string_buffer(size + 64)
    if size:
        check(what, get(*arguments, size, reply, None))
    return reply.raw[:size]


def read_list(what: str, get: Callable[..., int], *arguments: object, item: Any = c_void_p) -> list[Any]:
    step(what)
    count = c_uint32()
    code = get(*arguments, 0, None, byref(count))
    if code in {DEVICE_NOT_FOUND, PLATFORM_NOT_FOUND} or (not code and not count.value):
        return []
    check(what, code)
    items = (item * min(count.value, MOST_OBJECTS))()
    check(what, get(*arguments, len(items), items, None))
    return [each for each in items if each]
