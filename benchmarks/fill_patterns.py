"""The driver's best fill rate over all pattern sizes, in bytes per second. Arguments: P:D and bytes."""

import contextlib
import ctypes
import statistics
import sys
import time

with contextlib.suppress(OSError):
    ctypes.CDLL("libOpenCL.so.1", ctypes.RTLD_GLOBAL)

import pyopencl as cl

platform, index = map(int, sys.argv[1].split(":"))
size = int(sys.argv[2])
context = cl.Context([cl.get_platforms()[platform].get_devices()[index]])
queue = cl.CommandQueue(context)
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, size)


def rate(length, repeats=4):
    start = time.perf_counter()
    for _ in range(repeats):
        cl.enqueue_fill_buffer(queue, buffer, b"\x5a" * length, 0, size)
    queue.finish()
    return size * repeats / (time.perf_counter() - start)


# NVIDIA's driver fails at short patterns on large buffers.
lengths = [length for length in (1, 2, 4, 8, 16, 32, 64, 128) if length >= 4 or size <= 1 << 30]
print(max(statistics.median(rate(length) for _ in range(5)) for length in lengths))
