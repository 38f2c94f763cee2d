"""The plainest API calls, for the cases that make their own."""

import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyopencl as cl

from ..case import POISON, Array, Comparison, Skip

Kernels = Mapping[str, cl.Kernel]
Comparisons = Iterator[Comparison]


def holding(queue: cl.CommandQueue, values: Array) -> cl.Buffer:
    """Return a new buffer with a copy of `values`."""
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(queue.context, flags, hostbuf=np.ascontiguousarray(values))


def poisoned(like: Array) -> Array:
    """Return an array of the same shape and type, for a read to fill."""
    return np.full(like.nbytes, POISON, np.uint8).view(like.dtype).reshape(like.shape)


def read(queue: cl.CommandQueue, buffer: cl.Buffer, like: Array, offset: int = 0) -> Array:
    """Return a buffer's contents from a byte offset on, in the shape and type of `like`."""
    found = poisoned(like)
    cl.enqueue_copy(queue, found, buffer, src_offset=offset)
    return found


def launch(
    queue: cl.CommandQueue,
    kernel: cl.Kernel,
    size: tuple[int, ...],
    group: tuple[int, ...] | None,
    *arguments: object,
    offset: tuple[int, ...] | None = None,
    after: tuple[cl.Event, ...] = (),
) -> cl.Event:
    """Enqueue a kernel. Some drivers run larger groups than they allow it, so only a refusal is a skip."""
    for index, argument in enumerate(arguments):
        kernel.set_arg(index, argument)  # type: ignore[arg-type]
    try:
        return cl.enqueue_nd_range_kernel(queue, kernel, size, group, offset, wait_for=after)
    except cl.Error as error:
        refusals = (cl.status_code.INVALID_WORK_GROUP_SIZE, cl.status_code.OUT_OF_RESOURCES)
        if group and error.code in refusals and math.prod(group) > allowed_group(queue, kernel):
            raise Skip("needs a larger work-group than its kernel is allowed") from None
        raise


def allowed_group(queue: cl.CommandQueue, kernel: cl.Kernel) -> int:
    # A driver that says 0 then refuses the launch, which is its fault to report.
    return int(kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)) or 1


@contextmanager
def mapped(
    queue: cl.CommandQueue, buffer: cl.Buffer, flags: Any, offset: int, like: Array
) -> Iterator[Array]:
    """Map a buffer from a byte offset on, in the shape and type of `like`."""
    mapping: Any = cl.enqueue_map_buffer(queue, buffer, flags, offset, like.shape, like.dtype)
    with mapping[0].base:
        yield mapping[0]


def new_image(queue: cl.CommandQueue, access: int, order: str, channel: str, pixels: Array) -> cl.Image:
    """Return a two-dimensional image that holds `pixels`, or skip the case if the driver lacks the format."""
    layout = cl.ImageFormat(getattr(cl.channel_order, order), getattr(cl.channel_type, channel))
    flags: Any = access
    if layout not in cl.get_supported_image_formats(queue.context, flags, cl.mem_object_type.IMAGE2D):
        raise Skip("needs an image format that the driver does not list")
    # On OpenCL 1.1, pyopencl fails without a pitch.
    shape, pitch = (pixels.shape[1], pixels.shape[0]), pixels.strides[:1]
    return cl.create_image(queue.context, flags | cl.mem_flags.COPY_HOST_PTR, layout, shape, pitch, pixels)


def read_image(queue: cl.CommandQueue, image: cl.Image, like: Array, origin: tuple[int, ...] = (0,)) -> Array:
    found = poisoned(like)
    cl.enqueue_copy(queue, found, image, origin=origin, region=like.shape[-2::-1])
    return found
