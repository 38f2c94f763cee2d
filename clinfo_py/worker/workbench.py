"""One device's queue, programs and buffers, as pyopencl objects."""

import contextlib
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ..properties.query import since
from ..protocol import DeviceTask
from ..units import power_of_two_below
from .channel import step
from .contexts import QUEUE_PROFILING, Context, context_of
from .failures import Refused
from .opencl import create
from .patterns import Words

KERNELS = Path(__file__).parent / "kernels"
OUT_OF_HOST_MEMORY = -6
WIDEST_GROUP = 256

Result = TypeVar("Result")


class Workbench:
    def __init__(self, context: Context) -> None:
        self._raw = context
        self.device = device = context.device
        self.context = cl.Context.from_int_ptr(context.handle)
        self.queue = self._timed_queue()
        self.compute_units = min(max(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), 1), 1024)
        # A processor wants each work-item to run through long vectors, and a GPU wants neighbouring
        # work-items on neighbouring addresses. Groups need the atomics of OpenCL 1.1.
        serial = device.is_cpu or not since(1, 1)(device.properties)
        widest = min(device.integer("CL_DEVICE_MAX_WORK_GROUP_SIZE") or 64, WIDEST_GROUP)
        self.group, self.width = (1, 16) if serial else (power_of_two_below(widest), 4)
        # Bytes per second through a kernel, and the largest buffer not yet refused. See measuring.py.
        self.pace: float | None = None
        self.ceiling = sys.maxsize
        self._programs: dict[tuple[str, str], Any] = {}
        self._kernels: dict[tuple[str, str], cl.Kernel] = {}
        self._numbers: dict[tuple[int, int], int] = {}
        self._buffers: dict[int, cl.Buffer] = {}
        self._pinned: dict[int, Words] = {}

    def plain_queue(self, properties: int = 0) -> cl.CommandQueue:
        return cl.CommandQueue.from_int_ptr(self._raw.create_queue(properties), retain=False)

    def _timed_queue(self) -> cl.CommandQueue:
        """Some devices refuse a profiling queue. Their events then have no times."""
        if "profiling" in self.device.features:
            with contextlib.suppress(Refused):
                return self.plain_queue(QUEUE_PROFILING)
        return self.plain_queue()

    @cached_property
    def second_queue(self) -> cl.CommandQueue:
        return self._timed_queue()

    def kernel(self, file: str, name: str, **macros: object) -> cl.Kernel:
        macros = {"GROUP": self.group, "WIDTH": self.width, **macros}
        options = " ".join(f"-D{macro}={value}" for macro, value in macros.items())
        if (file, options) not in self._programs:
            source = (KERNELS / "common.cl").read_bytes() + (KERNELS / f"{file}.cl").read_bytes()
            handle = self._raw.build(source, options)
            self._programs[file, options] = cl._cl._Program.from_int_ptr(handle, retain=False)
        if (name, options) not in self._kernels:
            step("clCreateKernel")
            self._kernels[name, options] = cl.Kernel(self._programs[file, options], name)
        return self._kernels[name, options]

    def launch(self, kernel: cl.Kernel, groups: tuple[int, int], *arguments: Any) -> cl.Event:
        for index, argument in enumerate(arguments):
            if not isinstance(argument, int):
                kernel.set_arg(index, argument)
            # Setting a number takes pyopencl longer than the launch does.
            elif self._numbers.get((id(kernel), index)) != argument:
                kernel.set_arg(index, np.uint32(argument))
                self._numbers[id(kernel), index] = argument
        return cl.enqueue_nd_range_kernel(
            self.queue, kernel, (groups[0] * self.group, groups[1]), (self.group, 1)
        )

    def finish(self) -> None:
        step("clFinish")
        self.queue.finish()

    def allocate(self, size: int, flags: int = cl.mem_flags.READ_WRITE) -> cl.Buffer:
        step("clCreateBuffer")
        return cl.Buffer(self.context, flags, size)

    def has_buffer(self, slot: int, size: int) -> bool:
        return slot in self._buffers and self._buffers[slot].size >= size

    def buffer(self, slot: int, size: int) -> cl.Buffer:
        """A buffer of at least `size` bytes that tests share: allocating takes longer than measuring."""
        if not self.has_buffer(slot, size):
            self._buffers.pop(slot, None)
            self._buffers[slot] = self.allocate(size)
        return self._buffers[slot]

    def pinned(self, slot: int, size: int) -> Words:
        """Host memory that the driver allocated, and so can reach without a copy of its own."""
        if slot not in self._pinned or self._pinned[slot].nbytes < size:
            self._pinned.pop(slot, None)
            buffer = self.allocate(size, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR)
            step("clEnqueueMapBuffer")
            self._pinned[slot] = self.map(buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, size)
        return self._pinned[slot][: size // 4]

    def image(self, shape: tuple[int, int]) -> cl.Image:
        """A read-only image of four 32-bit channels."""
        # The call of OpenCL 1.0, which every driver has. pyopencl would choose by parsing the version.
        layout = np.array([cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32], np.uint32)
        arguments = (cl.mem_flags.READ_ONLY, layout.ctypes.data, *shape, 0, None)
        handle = create("clCreateImage2D", self._raw.handle, *arguments)
        return cast(cl.Image, cl.Image.from_int_ptr(handle, retain=False))

    def free_buffers(self) -> None:
        step("clReleaseMemObject")
        self._buffers.clear()
        self._pinned.clear()

    def holding(self, values: NDArray[Any]) -> cl.Buffer:
        buffer = self.allocate(values.nbytes)
        self.write(buffer, values)
        return buffer

    def map(self, buffer: cl.Buffer, flags: Any, start: int, stop: int) -> Words:
        mapping: Any = cl.enqueue_map_buffer(
            self.queue, buffer, flags, start, ((stop - start) // 4,), np.uint32
        )
        words: Words = mapping[0]
        return words

    def fill(self, buffer: cl.Buffer, pattern: bytes, start: int, stop: int) -> cl.Event:
        # The public wrapper parses the driver's version, and raises on an odd one.
        return cl._cl._enqueue_fill_buffer(self.queue, buffer, pattern, start, stop - start)

    def write(self, buffer: cl.Buffer, values: NDArray[Any], start: int = 0) -> None:
        step("clEnqueueWriteBuffer")
        cl.enqueue_copy(self.queue, buffer, values, dst_offset=start)

    def read(self, buffer: cl.Buffer, start: int = 0, stop: int | None = None) -> Words:
        step("clEnqueueReadBuffer")
        # Not zeros, or a read that does nothing would pass for a zeroed buffer.
        words = np.full(((stop or buffer.size) - start) // 4, 0xDEADBEEF, np.uint32)
        cl.enqueue_copy(self.queue, words, buffer, src_offset=start)
        return words


def refusal_of(error: cl.Error | MemoryError | Refused) -> Refused:
    if isinstance(error, Refused):
        return error
    if isinstance(error, cl.Error):
        return Refused(error.routine, error.code)
    return Refused("allocating host memory", OUT_OF_HOST_MEMORY)


def run_on_workbench(work: Callable[[Workbench, Any], Result], task: DeviceTask[Result]) -> Result:
    context = context_of(task.device)
    try:
        context.workbench = context.workbench or Workbench(context)
        return work(context.workbench, task)
    except (cl.Error, MemoryError) as error:
        raise refusal_of(error) from None
