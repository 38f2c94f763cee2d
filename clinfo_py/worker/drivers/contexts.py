"""Each device's own context: opened at first use, and closed on request."""

from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_ssize_t, c_uint32, c_void_p

from ...host.files import text_of
from ...properties.decode import IMAGE_TYPES, IMAGE_TYPES_SINCE_1_2, image_format
from ...properties.query import since
from ...protocol import ListImageFormats, Release, Validate
from ...report import Device
from ..failures import Refused
from . import loading, opencl

CONTEXT_PLATFORM = 0x1084
PROGRAM_BUILD_LOG = 0x1183
QUEUE_OUT_OF_ORDER, QUEUE_PROFILING = 1, 2
MEM_READ_ONLY = 4


class Context:
    """An OpenCL context for one device. `on_close` holds what must be done before it is released."""

    def __init__(self, device: Device, extra_properties: Sequence[int] = ()) -> None:
        platform, index = device.position
        self.device = device
        self.device_handle = c_void_p(loading.devices(platform)[index])
        values = [CONTEXT_PLATFORM, loading.platforms()[platform], *extra_properties, 0]
        properties = (c_ssize_t * len(values))(*values)
        self.handle = opencl.create("clCreateContext", properties, 1, byref(self.device_handle), None, None)
        self.on_close: list[Callable[[], None]] = []

    def create_queue(self, properties: int = 0) -> int:
        detail = {QUEUE_OUT_OF_ORDER: "out of order", QUEUE_PROFILING: "profiling"}.get(properties, "")
        return opencl.create(
            "clCreateCommandQueue", self.handle, self.device_handle, properties, detail=detail
        )

    def build(self, source: bytes, options: str) -> int:
        """Build a program and return its handle. A refusal carries the log as its evidence."""
        program = opencl.create("clCreateProgramWithSource", self.handle, 1, byref(c_char_p(source)), None)
        try:
            opencl.call("clBuildProgram", program, 1, byref(self.device_handle), options.encode(), None, None)
        except Refused as error:
            raise Refused("clBuildProgram", error.code, evidence=self._build_log(program)) from None
        return program

    def _build_log(self, program: int) -> tuple[str, ...]:
        name = "clGetProgramBuildInfo"
        try:
            log = opencl.read_info(
                name, opencl.function(name), program, self.device_handle, PROGRAM_BUILD_LOG
            )
        except (Refused, ValueError):
            return ()
        return tuple(text_of(log.rstrip(b"\0")).splitlines())

    def close(self) -> None:
        while self.on_close:
            self.on_close.pop()()
        opencl.call("clReleaseContext", self.handle)


_open: dict[str, Context] = {}


def context_of(device: Device) -> Context:
    if device.id not in _open:
        _open[device.id] = Context(device)
    _open[device.id].device = device
    return _open[device.id]


def validate(task: Validate) -> None:
    context = context_of(task.device)
    for properties in (0, QUEUE_OUT_OF_ORDER) if "out_of_order" in task.device.features else (0,):
        opencl.call("clReleaseCommandQueue", context.create_queue(properties))


def release(task: Release) -> None:
    if context := _open.pop(task.device.id, None):
        context.close()


def list_image_formats(task: ListImageFormats) -> dict[str, tuple[str, ...]]:
    name, context = "clGetSupportedImageFormats", context_of(task.device)
    return {
        image: tuple(
            image_format(*pair)
            for pair in opencl.read_list(
                name, opencl.function(name), context.handle, MEM_READ_ONLY, kind, item=c_uint32 * 2
            )
        )
        for image, kind in IMAGE_TYPES.items()
        if image not in IMAGE_TYPES_SINCE_1_2 or since(1, 2)(task.device.properties)
    }
