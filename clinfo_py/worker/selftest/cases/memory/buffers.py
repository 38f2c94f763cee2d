"""Parts of buffers, sub-buffers, rectangles, maps and host pointers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase
from ...target import Target
from ..transfers import Comparisons, Kernels, holding, mapped, poisoned, read
from .advancing import advance, advanced, advancing_case

PAGE = 4096
# Pairs of an offset and a length in bytes, on and off every alignment.
SPANS = ((0, 1), (1, 2), (3, 61), (64, 64), (130, 1001), (1024, 1023), (2047, 1))
STORAGE = {
    "a plain buffer": 0,
    "a buffer that the driver allocated on the host": int(cl.mem_flags.ALLOC_HOST_PTR),
}


def cases(target: Target) -> Iterator[HostCase]:
    yield advancing_case(target, "writes and reads of parts of a buffer", write_parts)
    yield advancing_case(target, "copies of parts of a buffer", copy_parts)
    for size in (1 << power for power in range(8)):
        yield advancing_case(target, f"a fill with a {size}-byte pattern", fill, "OpenCL 1.2", size=size)
    alignment = max(target.device.integer("CL_DEVICE_MEM_BASE_ADDR_ALIGN") // 8, 128)
    yield advancing_case(target, "sub-buffers", use_sub_buffers, "OpenCL 1.1", alignment=alignment)
    yield advancing_case(target, "writing and reading a rectangle", transfer_rectangle, "OpenCL 1.1")
    yield advancing_case(target, "copying a rectangle", copy_rectangle, "OpenCL 1.1")
    for name, flags in STORAGE.items():
        yield advancing_case(target, f"maps of {name}", use_maps, flags=flags)
        yield advancing_case(
            target, f"a map that discards part of {name}", discard, "OpenCL 1.2", flags=flags
        )
    yield advancing_case(target, "a buffer copied from a host pointer", copy_host_pointer)
    yield advancing_case(target, "a buffer on a page-aligned host pointer", use_host_pointer, offset=0)
    yield advancing_case(target, "a buffer on a host pointer inside a page", use_host_pointer, offset=128)


def write_parts(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    buffer, expected = holding(queue, values), values.view(np.uint8).copy()
    for offset, length in SPANS:
        part = expected[offset : offset + length]
        part += 1
        cl.enqueue_copy(queue, buffer, part, dst_offset=offset)
        yield f"the bytes after writing {length} at {offset}", expected, read(queue, buffer, expected)
        yield f"the {length} bytes read at {offset}", part, read(queue, buffer, part, offset)
    advance(queue, kernels, buffer, 1)
    yield "the words after a kernel", advanced(expected.view(np.uint32), 1), read(queue, buffer, values)


def copy_parts(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    source = values.view(np.uint8)
    expected = np.tile(~source, 2)
    source_buffer, buffer = holding(queue, source), holding(queue, expected)
    for offset, length in SPANS:
        start = source.size - offset - length
        cl.enqueue_copy(queue, buffer, source_buffer, src_offset=start, dst_offset=offset, byte_count=length)
        expected[offset : offset + length] = source[start : start + length]
        yield (
            f"the bytes after copying {length} from {start} to {offset}",
            expected,
            read(queue, buffer, expected),
        )
    cl.enqueue_copy(queue, buffer, buffer, src_offset=5, dst_offset=1005, byte_count=1000)
    expected[1005:2005] = expected[5:1005]
    yield "the bytes after a copy within one buffer", expected, read(queue, buffer, expected)


def fill(queue: cl.CommandQueue, kernels: Kernels, values: Array, size: int) -> Comparisons:
    buffer, expected = holding(queue, values), values.view(np.uint8).copy()
    pattern = ~expected[-size:]
    cl.enqueue_fill_buffer(queue, buffer, pattern, 3 * size, 11 * size)
    expected[3 * size : 14 * size] = np.tile(pattern, 11)
    yield f"the bytes after filling {11 * size} at {3 * size}", expected, read(queue, buffer, expected)


def use_sub_buffers(queue: cl.CommandQueue, kernels: Kernels, values: Array, alignment: int) -> Comparisons:
    gap = alignment // 4
    starts = (gap, gap * (3 + values.size // gap))
    expected = np.arange(starts[1] + values.size + gap, dtype=np.uint32)
    parent = holding(queue, expected)
    first, second = (parent.get_sub_region(4 * start, values.nbytes) for start in starts)
    in_first, in_second = (expected[start : start + values.size] for start in starts)
    yield "a new sub-buffer", in_second, read(queue, second, values)

    cl.enqueue_copy(queue, parent, values, dst_offset=4 * starts[0])
    advance(queue, kernels, first, 1)
    advance(queue, kernels, second, 2)
    in_first[:], in_second[:] = advanced(values, 1), advanced(in_second, 2)
    yield "the parent after kernels on two sub-buffers", expected, read(queue, parent, expected)

    cl.enqueue_copy(queue, second, first, src_offset=8, dst_offset=40, byte_count=400)
    cl.enqueue_copy(queue, first, values[:7], dst_offset=12)
    in_second[10:110], in_first[3:10] = in_first[2:102].copy(), values[:7]
    yield "the parent after a copy between sub-buffers and a write", expected, read(queue, parent, expected)
    with mapped(queue, second, cl.map_flags.READ, 16, values[4:]) as words:
        found = words.copy()
    yield "a map of a sub-buffer", in_second[4:], found


def box(origin: tuple[int, ...], region: tuple[int, ...]) -> tuple[slice, ...]:
    """Return the numpy index for an origin and a region, which OpenCL gives with x first."""
    return tuple(slice(start, start + length) for start, length in zip(origin, region, strict=True))[::-1]


def pitches(block: Array) -> tuple[int, int]:
    return block.strides[1], block.strides[0]


def transfer_rectangle(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    expected, host = (
        values.view(np.uint8).reshape(8, 8, 32).copy(),
        ~values.view(np.uint8)[:665].reshape(5, 7, 19),
    )
    buffer, inside, outside, region = holding(queue, expected), (5, 2, 3), (3, 1, 2), (13, 5, 3)
    layout: dict[str, Any] = {
        "buffer_origin": inside,
        "host_origin": outside,
        "region": region,
        "buffer_pitches": pitches(expected),
        "host_pitches": pitches(host),
    }
    wanted, found = poisoned(host), poisoned(host)
    cl.enqueue_copy(queue, found, buffer, **layout)
    wanted[box(outside, region)] = expected[box(inside, region)]
    yield "the host's bytes after reading a rectangle", wanted, found
    cl.enqueue_copy(queue, buffer, host, **layout)
    expected[box(inside, region)] = host[box(outside, region)]
    yield "the buffer's bytes after writing a rectangle", expected, read(queue, buffer, expected)


def copy_rectangle(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    source, expected = values.view(np.uint8).reshape(8, 8, 32), ~values.view(np.uint8)[:665].reshape(5, 7, 19)
    buffer, start, end, region = holding(queue, expected), (5, 2, 3), (3, 1, 2), (13, 5, 3)
    cl.enqueue_copy(
        queue,
        buffer,
        holding(queue, source),
        src_origin=start,
        dst_origin=end,
        region=region,
        src_pitches=pitches(source),
        dst_pitches=pitches(expected),
    )
    expected[box(end, region)] = source[box(start, region)]
    yield "the bytes after copying a rectangle", expected, read(queue, buffer, expected)


def use_maps(queue: cl.CommandQueue, kernels: Kernels, values: Array, flags: int) -> Comparisons:
    buffer = cl.Buffer(queue.context, flags | cl.mem_flags.READ_WRITE, values.nbytes)
    with mapped(queue, buffer, cl.map_flags.WRITE, 0, values) as words:
        words[:] = values
    advance(queue, kernels, buffer, 1)
    expected = advanced(values, 1)
    with mapped(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 4 * 33, values[:100]) as words:
        found = words.copy()
        words[::2] = 7
    yield "a map of words 33 to 132, after a kernel", expected[33:133], found
    expected[33:133:2] = 7
    advance(queue, kernels, buffer, 2)
    yield (
        "the words after writes to that map and a kernel",
        advanced(expected, 2),
        read(queue, buffer, values),
    )


def discard(queue: cl.CommandQueue, kernels: Kernels, values: Array, flags: int) -> Comparisons:
    buffer = cl.Buffer(queue.context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    advance(queue, kernels, buffer, 1)
    expected = advanced(values, 1)
    with mapped(queue, buffer, cl.map_flags.WRITE_INVALIDATE_REGION, 4 * 33, values[:100]) as words:
        words[:] = expected[33:133] = values[:100]
    yield "the words after replacing 33 to 132", expected, read(queue, buffer, values)


def copy_host_pointer(queue: cl.CommandQueue, kernels: Kernels, values: Array) -> Comparisons:
    host = values.copy()
    buffer = holding(queue, host)
    host[:] = 0
    advance(queue, kernels, buffer, 1)
    yield "the buffer, after the host's array was cleared", advanced(values, 1), read(queue, buffer, values)
    yield "the host's array, after a kernel on the buffer", 0, host


def use_host_pointer(queue: cl.CommandQueue, kernels: Kernels, values: Array, offset: int) -> Comparisons:
    pages = np.zeros(values.nbytes + 2 * PAGE, np.uint8)
    host = pages[-pages.ctypes.data % PAGE + offset :][: values.nbytes].view(np.uint32)
    host[:] = values
    buffer = cl.Buffer(queue.context, cl.mem_flags.USE_HOST_PTR, hostbuf=host)
    advance(queue, kernels, buffer, 1)
    with mapped(queue, buffer, cl.map_flags.READ | cl.map_flags.WRITE, 0, values) as words:
        distance, found = words.ctypes.data - host.ctypes.data, host.copy()
        words[:] += 9
    advance(queue, kernels, buffer, 2)
    final = read(queue, buffer, values)
    yield "the distance of the map from the host pointer", 0, distance
    yield "the host's array, while mapped after a kernel", advanced(values, 1), found
    yield "the words after a change in the map and a kernel", advanced(advanced(values, 1) + 9, 2), final
