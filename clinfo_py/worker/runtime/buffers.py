"""Allocates one device's buffers, and moves data between them and the host."""

import gc
import sys
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, TypeVar, cast

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from ...report import Device
from ...systems import system
from ...units import KIB, power_of_two_below
from ..channel import step
from ..drivers import opencl
from ..failures import OUT_OF_MEMORY_CODES, Refused
from .patterns import Words

SMALLEST_RETRY = 256 * KIB
PAGE = 4 * KIB

Result = TypeVar("Result")


class Buffers:
    """One device's buffers.

    `ceiling` is the largest buffer worth asking for, and `refused` the smallest that the driver refused.
    """

    def __init__(self, context: cl.Context, queue: cl.CommandQueue, device: Device) -> None:
        self._context, self._queue, self._address = context, queue, device.card_address
        self.ceiling = device.integer("CL_DEVICE_MAX_MEM_ALLOC_SIZE") or sys.maxsize
        self.refused: int | None = None
        self._largest_request = 0
        self._shared: dict[int, cl.Buffer] = {}
        self._pinned: dict[int, Words] = {}

    def allocate(self, size: int, flags: int = cl.mem_flags.READ_WRITE) -> cl.Buffer:
        step("clCreateBuffer")
        self._largest_request = max(self._largest_request, size)
        return cl.Buffer(self._context, flags, size)

    def has_shared(self, slot: int, size: int) -> bool:
        return slot in self._shared and self._shared[slot].size >= size

    def shared(self, slot: int, size: int) -> cl.Buffer:
        """Return a buffer of at least `size` bytes that tests share.

        Allocating takes longer than measuring.
        """
        if not self.has_shared(slot, size):
            self._shared.pop(slot, None)
            self._shared[slot] = self.allocate(size)
        return self._shared[slot]

    def pinned(self, slot: int, size: int) -> Words:
        """Return host memory near the card, which the driver allocated and so can reach without a copy."""
        if slot not in self._pinned or self._pinned[slot].nbytes < size:
            self._pinned.pop(slot, None)
            with system.running_near(self._address) if self._address else nullcontext():
                buffer = self.allocate(size, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR)
                step("clEnqueueMapBuffer")
                self._pinned[slot] = self.map(buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, size)
                # Some drivers get their pages only now.
                self._pinned[slot][:: PAGE // 4] = 0
        return self._pinned[slot][: size // 4]

    def image(self, shape: tuple[int, int]) -> cl.Image:
        """Return a read-only image of four 32-bit channels."""
        # The call of OpenCL 1.0, which every driver has. pyopencl would choose by parsing the version.
        layout = np.array([cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32], np.uint32)
        arguments = (cl.mem_flags.READ_ONLY, layout.ctypes.data, *shape, 0, None)
        handle = opencl.create("clCreateImage2D", self._context.int_ptr, *arguments)
        return cast(cl.Image, cl.Image.from_int_ptr(handle, retain=False))

    def free_shared(self) -> None:
        step("clReleaseMemObject")
        self._shared.clear()
        self._pinned.clear()

    def holding(self, values: NDArray[Any]) -> cl.Buffer:
        """Return a new buffer that holds `values`."""
        buffer = self.allocate(values.nbytes)
        self.write(buffer, values)
        return buffer

    def map(self, buffer: cl.Buffer, flags: Any, start: int, stop: int) -> Words:
        mapping: Any = cl.enqueue_map_buffer(
            self._queue, buffer, flags, start, ((stop - start) // 4,), np.uint32
        )
        words: Words = mapping[0]
        return words

    def write(self, buffer: cl.Buffer, values: NDArray[Any], start: int = 0) -> None:
        step("clEnqueueWriteBuffer")
        cl.enqueue_copy(self._queue, buffer, values, dst_offset=start)

    def zero(self, buffer: cl.Buffer) -> None:
        self.write(buffer, np.zeros(buffer.size, np.uint8))

    def read(self, buffer: cl.Buffer, start: int = 0, stop: int | None = None) -> Words:
        step("clEnqueueReadBuffer")
        # Not zeros, or a read that does nothing would pass for a zeroed buffer.
        words = np.full(((stop or buffer.size) - start) // 4, 0xDEADBEEF, np.uint32)
        cl.enqueue_copy(self._queue, words, buffer, src_offset=start)
        return words

    def with_smaller_retries(self, attempt: Callable[[], Result], smallest: int = SMALLEST_RETRY) -> Result:
        """Run `attempt`. Each time that memory is refused, lower `ceiling` and run it again.

        A driver may refuse only at a buffer's first use, so the largest new buffer takes the blame.
        """
        while True:
            self._largest_request = 0
            try:
                return attempt()
            except (cl.Error, MemoryError, Refused) as error:
                size = min(self._largest_request, self.ceiling)
                is_drivers = not isinstance(error, MemoryError)
                if size <= smallest or getattr(error, "code", -6) not in OUT_OF_MEMORY_CODES:
                    raise
            self.refused = size if is_drivers else self.refused
            self.ceiling = max(power_of_two_below(size - 1), smallest)
            self.free_shared()
            gc.collect()
