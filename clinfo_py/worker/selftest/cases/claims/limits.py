"""The largest work-group, local memory, constant buffer, allocation and image.

Of a large buffer only a few small blocks are touched, so every command is short and covers little memory.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from .....units import format_size
from ...case import Array, Case, HostCase, Skip, Skipped, read_kernel
from ...target import Target
from ..common import group_size, kernel_source, largest_group
from ..transfers import (
    Comparisons,
    Kernels,
    allowed_group,
    holding,
    launch,
    new_image,
    poisoned,
    read,
    read_image,
)

# Work-groups, local memory and rows of images above this are not believed, and not tried.
LARGEST_PLAUSIBLE = 1 << 26
BLOCK_WORDS = 64
BLOCKS = 256
PIECES = 256
# The errors with which drivers say that memory ran out: of a memory object, of resources, and of the host.
SHORTAGES = (-4, -5, -6)


class LargeBuffer(NamedTuple):
    """It may take one part in `share` of the free memory, so that other jobs keep enough."""

    name: str
    limit: str
    space: str
    share: int


LARGE_BUFFERS = (
    LargeBuffer("the largest constant buffer", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE", "constant", 8),
    LargeBuffer("the largest allocation", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", "global", 2),
)


def cases(target: Target) -> Iterator[Case | Skipped]:
    source = read_kernel("limits")
    for dimension in range(3):
        yield HostCase(
            name=f"the largest work-group along dimension {dimension}",
            source=source,
            run=fill_group,
            parameters={"dimension": dimension, "size": largest_group(target, dimension)},
        )
    size = target.device.integer("CL_DEVICE_LOCAL_MEM_SIZE")
    parameters = {"size": size, "group": group_size(target, 256)}
    yield HostCase(name="all of local memory", source=source, run=fill_local_memory, parameters=parameters)
    for each in LARGE_BUFFERS:
        yield from _large_buffer(target, each)
    width, height = (target.device.integer(f"CL_DEVICE_IMAGE2D_MAX_{side}") for side in ("WIDTH", "HEIGHT"))
    for name, shape in (("widest", (2, width)), ("highest", (height, 2))):
        yield HostCase(
            name=f"the {name} image",
            source=kernel_source("image_formats", SUFFIX="ui", T="uint"),
            needs=("images",),
            run=fill_image,
            parameters={"shape": shape},
        )


def distinct(*shape: int) -> Array:
    """Return words that all differ, and in all their bytes."""
    if not 0 < (count := math.prod(shape)) <= LARGEST_PLAUSIBLE:
        raise Skip("the driver advertises no size that could be true")
    return (np.arange(1, count + 1, dtype=np.uint32) * 0x9E3779B1).reshape(shape)


def fill_group(queue: cl.CommandQueue, kernels: Kernels, dimension: int, size: int) -> Comparisons:
    # A kernel may be allowed less than the device. What it is allowed must work in any event.
    for items in sorted({min(size, allowed_group(queue, kernels["whole_group"])), size}):
        values, group = distinct(2, items), tuple(items if each == dimension else 1 for each in range(3))
        found, both = (
            holding(queue, poisoned(values)),
            tuple(2 * items if each == dimension else 1 for each in range(3)),
        )
        launch(queue, kernels["whole_group"], both, group, holding(queue, values), found)
        yield f"the results of two groups of {items}", values[:, ::-1] + items, read(queue, found, values)


def fill_local_memory(queue: cl.CommandQueue, kernels: Kernels, size: int, group: int) -> Comparisons:
    kernel = kernels["all_local"]
    kernel.set_arg(2, cl.LocalMemory(4))  # type: ignore[arg-type]
    own = max(kernel.get_work_group_info(cl.kernel_work_group_info.LOCAL_MEM_SIZE, queue.device) - 4, 0)
    # What the kernel takes for itself may be padded to the alignment of the largest type.
    values = distinct(2, (size - own - -own % 128) // 4)
    buffer, group = holding(queue, values), min(group, allowed_group(queue, kernel))
    launch(
        queue,
        kernel,
        (2 * group,),
        (group,),
        buffer,
        np.uint32(values.shape[1]),
        cl.LocalMemory(values[0].nbytes),
    )
    yield (
        f"{values[0].nbytes} bytes that went through local memory",
        values[:, ::-1],
        read(queue, buffer, values),
    )


def _large_buffer(target: Target, buffer: LargeBuffer) -> Iterator[Case | Skipped]:
    name, limit, space, share = buffer
    size = min(map(target.device.integer, (limit, "CL_DEVICE_MAX_MEM_ALLOC_SIZE")))
    if size > target.free_memory // share:
        yield Skipped(name, f"needs {format_size(size * share)} of free memory")
        name, size = f"{name} that free memory allows", target.free_memory // share
        if size < 4 * BLOCK_WORDS:
            return
    is_changed = space == "global"
    yield HostCase(
        name=name,
        source=kernel_source("blocks", SPACE=space, CHANGE="buffer[place] ^= ~0u;" if is_changed else ""),
        # Constants of other kernels in the program would take from the same space.
        alone=True,
        run=use_large_buffer,
        parameters={"name": f"gather_{space}", "size": size, "is_changed": is_changed},
    )


def use_large_buffer(
    queue: cl.CommandQueue, kernels: Kernels, name: str, size: int, is_changed: bool
) -> Comparisons:
    length = 4 * BLOCK_WORDS
    count = size // length
    # Both sides of each power of two, where an index that is too narrow wraps around, and an even spread.
    edges = [(1 << power) - back for power in range(max(count - 1, 0).bit_length()) for back in (0, 1)]
    starts = np.unique(np.r_[edges, np.linspace(0, count - 1, min(count, BLOCKS))].astype(np.uint32))
    values = distinct(len(starts), BLOCK_WORDS)
    buffer, found = allocate(queue, size), holding(queue, poisoned(values))
    for start, block in zip(starts.tolist(), values, strict=True):
        cl.enqueue_copy(queue, buffer, block, dst_offset=start * length)
    launch(queue, kernels[name], values.shape[::-1], None, buffer, holding(queue, starts), found)
    yield f"blocks that a kernel read from all over {size} bytes", values, read(queue, found, values)
    if is_changed:
        changed = [read(queue, buffer, values[0], start * length) for start in starts.tolist()]
        yield f"blocks that a kernel wrote all over {size} bytes", ~values, changed


def allocate(queue: cl.CommandQueue, size: int) -> cl.Buffer:
    """Return a buffer that is in use. A refusal is the driver's fault only if smaller ones get as much."""
    try:
        return used_buffer(queue, size)
    except cl.Error as error:
        if error.code in SHORTAGES and not has_room(queue, size):
            raise Skip("needs memory that others are using") from None
        raise


def used_buffer(queue: cl.CommandQueue, size: int) -> cl.Buffer:
    """Return a new buffer after a write to it, since a driver may look for the memory only then."""
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size)
    try:
        cl.enqueue_copy(queue, buffer, np.zeros(1, np.uint8))
    except cl.Error:
        buffer.release()
        raise
    return buffer


def has_room(queue: cl.CommandQueue, size: int) -> bool:
    try:
        return bool([used_buffer(queue, size // PIECES) for _ in range(PIECES)])
    except cl.Error:
        return False


def fill_image(queue: cl.CommandQueue, kernels: Kernels, shape: tuple[int, int]) -> Comparisons:
    pixels = distinct(*shape, 4)
    source = new_image(queue, cl.mem_flags.READ_ONLY, "RGBA", "UNSIGNED_INT32", pixels)
    target = new_image(queue, cl.mem_flags.WRITE_ONLY, "RGBA", "UNSIGNED_INT32", pixels)
    found = holding(queue, poisoned(pixels))
    launch(queue, kernels["pixels_ui"], shape[::-1], None, source, found, target, holding(queue, ~pixels))
    yield f"the channels read from {shape[1]} by {shape[0]} pixels", pixels, read(queue, found, pixels)
    yield (
        f"the channels written to {shape[1]} by {shape[0]} pixels",
        ~pixels,
        read_image(queue, target, pixels),
    )
